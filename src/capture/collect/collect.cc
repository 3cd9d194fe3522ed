#include "capture/collect/collect.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <set>

#include "base/text.h"
#include "capture/collect/session_sorter.h"
#include "capture/collect/shipment.h"
#include "capture/collect/source_watcher.h"
#include "capture/rescue.h"
#include "capture/task_pool.h"
#include "capture/write_probe.h"
#include "import/files/profile_names.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;
using Mode = CollectPlan::Mode;
using Phase = Shipment::Phase;
using State = CollectedFile::State;

constexpr auto kPollInterval = 100ms;
// For a trace that is still growing at the end. Kubernetes allows 30 s in all, by default.
constexpr auto kPatienceWithWriters = 10s;

class Collector {
 public:
  Collector(const CollectPlan& plan, CollectObserver& observer)
      : plan_(plan), observer_(observer), watcher_(plan.source, plan.destination) {
    if (!plan.session_name.empty()) {
      sorter_.emplace(plan.destination.Child("plugins/profile").Child(plan.session_name));
    }
  }

  absl::StatusOr<CollectOutcome> Run() {
    if (plan_.mode != Mode::kOnce) watcher_.Follow();
    FP_RETURN_IF_ERROR(CheckDestination());
    while (plan_.mode != Mode::kOnce && !observer_.ShouldFinish()) {
      ShipWhatIsReady(Phase::kFollowing);
      std::this_thread::sleep_for(kPollInterval);
    }

    CollectOutcome outcome{.problems = watcher_.Finish()};
    const auto last_call = std::chrono::steady_clock::now() + kPatienceWithWriters;
    while (ShipWhatIsReady(Phase::kFinishing) && std::chrono::steady_clock::now() < last_call) {
      std::this_thread::sleep_for(kPollInterval);
    }
    ShipWhatIsReady(Phase::kLastCall);
    Conclude(outcome);
    return outcome;
  }

 private:
  absl::Status CheckDestination() {
    absl::Status writable = ProbeWriting(plan_.destination).status();
    if (plan_.mode == Mode::kFollow && writable.ok()) {
      observer_.OnNotice(fmt::format("Shipping from {} to {} until Ctrl-C or SIGTERM.",
                                     plan_.source.text(), plan_.destination.text()));
    }
    if (writable.ok() || plan_.mode != Mode::kBesideJob) return writable;
    observer_.OnNotice(MessageOf(writable) +
                       ". The job goes on, and shipping will be tried again.");
    return absl::OkStatus();
  }

  std::string_view PathInSource(const Location& file) const {
    return file == plan_.source ? file.Name() : file.RelativeTo(plan_.source);
  }

  absl::StatusOr<Location> TargetOf(const std::shared_ptr<const FileReader>& content) {
    const Location& file = content->info().location;
    if (!sorter_ || KindOf(file) == FileKind::kEvents) {
      return plan_.destination.Child(PathInSource(file));
    }
    // Companions advance in parallel, and one with no XSpace beside it is a trace to be placed.
    std::unique_lock one_at_a_time(placing_companion_, std::defer_lock);
    if (KindOf(file) == FileKind::kCompanion) {
      one_at_a_time.lock();
      if (!IsJsonTraceName(file.Name()) || sorter_->HasPlacedFrom(file.Parent())) {
        return sorter_->FolderFor(file.Parent()).Child(file.Name());
      }
    }
    FP_ASSIGN_OR_RETURN(const Location folder, sorter_->Place(content));
    return folder.Child(file.Name());
  }

  void TakeNewFiles() {
    for (HeldFile& file : watcher_.TakeFiles()) {
      const std::pair key(file.location(), file.identity());
      if (const auto known = shipments_.find(key); known != shipments_.end()) {
        known->second.Resume(std::move(file));
      } else {
        shipments_.try_emplace(key, std::move(file), std::bind_front(&Collector::TargetOf, this));
      }
    }
  }

  // Shipments that advance one after another.
  using Queue = std::vector<Shipment*>;

  // The sorter must see a worker's traces in the order of their capture.
  std::vector<Queue> DueQueues(Phase phase) {
    std::vector<Queue> queues;
    std::map<std::string_view, Queue> traces_by_worker;
    for (auto& [key, shipment] : shipments_) {
      if (!shipment.IsDue(phase) || FollowsItsTrace(shipment)) continue;
      const bool is_sorted = sorter_ && shipment.kind() == FileKind::kTrace;
      (is_sorted ? traces_by_worker[WorkerOf(key.first)] : queues.emplace_back())
          .push_back(&shipment);
    }
    for (auto& [worker, traces] : traces_by_worker) {
      std::multimap<int64_t, Shipment*> by_start;
      // One with no window, such as a trace that is cut off, takes no other's place.
      for (Shipment* trace : traces) {
        const int64_t start = traces.size() > 1 ? trace->CaptureStartNs() : 0;
        by_start.emplace(start > 0 ? start : INT64_MAX, trace);
      }
      Queue& queue = queues.emplace_back();
      for (const auto& [start, trace] : by_start) queue.push_back(trace);
    }
    return queues;
  }

  bool FollowsItsTrace(const Shipment& shipment) const {
    return sorter_ && shipment.kind() == FileKind::kCompanion;
  }

  // Those whose folder has no trace that is yet to be placed.
  std::vector<Queue> DueCompanions(Phase phase) {
    std::set<Location> unplaced;
    for (const auto& [key, shipment] : shipments_) {
      if (shipment.kind() == FileKind::kTrace && shipment.AwaitsRouting()) {
        unplaced.insert(key.first.Parent());
      }
    }
    std::vector<Queue> queues;
    for (auto& [key, shipment] : shipments_) {
      const bool may_go = phase == Phase::kLastCall || !unplaced.contains(key.first.Parent());
      if (shipment.IsDue(phase) && FollowsItsTrace(shipment) && may_go)
        queues.push_back({&shipment});
    }
    return queues;
  }

  // Returns whether any file is still waited for.
  bool ShipWhatIsReady(Phase phase) {
    TakeNewFiles();
    Outage passing_outage;
    Outage& outage = phase == Phase::kFollowing ? passing_outage : final_outage_;
    Advance(DueQueues(phase), phase, outage);
    Advance(DueCompanions(phase), phase, outage);
    return std::ranges::any_of(shipments_, [&](auto& each) { return each.second.IsDue(phase); });
  }

  void Advance(const std::vector<Queue>& queues, Phase phase, Outage& outage) {
    std::vector<std::future<void>> running;
    running.reserve(queues.size());
    size_t left = 0;
    TaskPool pool;
    for (const Queue& queue : queues) {
      left += queue.size();
      running.push_back(pool.Submit([&] {
        for (Shipment* shipment : queue) shipment->Advance(phase, outage);
      }));
    }
    for (size_t i = 0; i < queues.size(); ++i) {
      while (running[i].wait_for(kPollInterval) != std::future_status::ready) {
        if (phase == Phase::kFollowing && !observer_.ShouldFinish()) continue;
        observer_.OnProgress("Shipping " + CountOf(left, "file"));
      }
      running[i].get();
      left -= queues[i].size();
      for (const Shipment* shipment : queues[i]) Announce(*shipment, phase);
    }
  }

  void Announce(const Shipment& shipment, Phase phase) {
    const CollectedFile& file = shipment.result();
    if (file.state == State::kShipped && announced_.insert(*file.stored).second) {
      observer_.OnShipped(file);
    }
    const bool failed = file.state == State::kFailed && !file.message.empty();
    if (failed && phase == Phase::kFollowing && warned_.insert(file.source).second) {
      observer_.OnNotice(fmt::format("{} is not shipped yet, and will be tried again: {}",
                                     file.source.text(), file.message));
    }
  }

  void Conclude(CollectOutcome& outcome) const {
    const Location rescue_folder = NewRescueFolder(plan_.rescue_directory);
    bool any_rescued = false;
    bool any_in_source = false;
    for (const auto& [key, shipment] : shipments_) {
      CollectedFile& file = outcome.files.emplace_back(shipment.result());
      if (!shipment.NeedsRescue()) {
        any_in_source = any_in_source || file.state == State::kFailed;
        continue;
      }
      const absl::Status rescued = shipment.RescueTo(rescue_folder.Child(PathInSource(key.first)));
      any_rescued = any_rescued || rescued.ok();
      file.message += rescued.ok() ? ". It has been deleted, but a copy is kept"
                                   : ". It has been deleted, and is lost: " + MessageOf(rescued);
    }
    const auto finish_from = [&](const Location& source) {
      outcome.commands_to_finish.push_back(
          CollectCommandLine(source, plan_.destination) +
          (sorter_ ? " --session-id=" + ShellQuote(plan_.session_name) : ""));
    };
    if (any_in_source) finish_from(plan_.source);
    if (any_rescued) finish_from(rescue_folder);
  }

  const CollectPlan& plan_;
  CollectObserver& observer_;
  SourceWatcher watcher_;
  std::optional<SessionSorter> sorter_;  // With a session name.
  std::mutex placing_companion_;
  // By location and identity, since a file may be replaced by another before it is shipped.
  std::map<std::pair<Location, std::string>, Shipment> shipments_;
  Outage final_outage_;
  std::set<Location> announced_;
  std::set<Location> warned_;
};

}  // namespace

size_t CollectOutcome::Count(CollectedFile::State state) const {
  return std::ranges::count(files, state, &CollectedFile::state);
}

absl::Status CheckCollectPlan(const CollectPlan& plan) {
  if (plan.source.InBucket()) {
    return absl::InvalidArgumentError(
        fmt::format("{} is in a bucket: SRC is the folder on this machine that the job writes to",
                    plan.source.text()));
  }
  std::error_code absent;
  if (plan.source == plan.destination ||
      std::filesystem::equivalent(plan.source.text(), plan.destination.text(), absent)) {
    return absl::InvalidArgumentError(
        fmt::format("{} is both the source and the destination", plan.source.text()));
  }
  return absl::OkStatus();
}

absl::StatusOr<CollectOutcome> Collect(const CollectPlan& plan, CollectObserver& observer) {
  FP_RETURN_IF_ERROR(CheckCollectPlan(plan));
  if (plan.mode == Mode::kOnce && access(plan.source.text().c_str(), R_OK) != 0) {
    const int error = errno;
    return ErrnoError("cannot read " + plan.source.text(), error);
  }
  return Collector(plan, observer).Run();
}

}  // namespace fleetprof

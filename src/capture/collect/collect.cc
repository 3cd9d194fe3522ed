#include "capture/collect/collect.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <map>
#include <set>

#include "base/text.h"
#include "capture/collect/shipment.h"
#include "capture/collect/source_watcher.h"
#include "capture/rescue.h"
#include "capture/task_pool.h"
#include "capture/write_probe.h"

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
      : plan_(plan), observer_(observer), watcher_(plan.source, plan.destination) {}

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

  Location TargetOf(const Location& file) const {
    if (!plan_.session_name.empty() && KindOf(file) != FileKind::kEvents) {
      return plan_.destination.Child("plugins/profile")
          .Child(plan_.session_name)
          .Child(file.Name());
    }
    return plan_.destination.Child(file == plan_.source ? file.Name()
                                                        : file.RelativeTo(plan_.source));
  }

  void TakeNewFiles() {
    for (HeldFile& file : watcher_.TakeFiles()) {
      const std::pair key(file.location(), file.identity());
      if (const auto known = shipments_.find(key); known != shipments_.end()) {
        known->second.Resume(std::move(file));
      } else {
        shipments_.try_emplace(key, std::move(file), TargetOf(key.first));
      }
    }
  }

  // Returns whether any file is still waited for.
  bool ShipWhatIsReady(Phase phase) {
    TakeNewFiles();
    Outage passing_outage;
    Outage& outage = phase == Phase::kFollowing ? passing_outage : final_outage_;
    std::vector<std::pair<const Shipment*, std::future<void>>> running;
    TaskPool pool;
    for (auto& entry : shipments_) {
      Shipment* shipment = &entry.second;
      if (!shipment->IsDue(phase)) continue;
      running.emplace_back(shipment,
                           pool.Submit([=, &outage] { shipment->Advance(phase, outage); }));
    }

    bool waiting = false;
    size_t left = running.size();
    for (auto& [shipment, done] : running) {
      while (done.wait_for(kPollInterval) != std::future_status::ready) {
        if (phase == Phase::kFollowing && !observer_.ShouldFinish()) continue;
        observer_.OnProgress("Shipping " + CountOf(left, "file"));
      }
      done.get();
      --left;
      Announce(*shipment, phase);
      waiting = waiting || shipment->IsDue(phase);
    }
    return waiting;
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
      const absl::Status rescued =
          shipment.RescueTo(rescue_folder.Child(shipment.target().RelativeTo(plan_.destination)));
      any_rescued = any_rescued || rescued.ok();
      file.message += rescued.ok() ? ". It has been deleted, but a copy is kept"
                                   : ". It has been deleted, and is lost: " + MessageOf(rescued);
    }
    if (any_in_source) {
      outcome.commands_to_finish.push_back(
          CollectCommandLine(plan_.source, plan_.destination) +
          (plan_.session_name.empty() ? "" : " --session-id=" + ShellQuote(plan_.session_name)));
    }
    if (any_rescued) {
      outcome.commands_to_finish.push_back(CollectCommandLine(rescue_folder, plan_.destination));
    }
  }

  const CollectPlan& plan_;
  CollectObserver& observer_;
  SourceWatcher watcher_;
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

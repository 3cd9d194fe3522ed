#include "capture/capture.h"

#include <fmt/core.h>

#include <algorithm>
#include <list>
#include <map>
#include <utility>

#include "base/random.h"
#include "base/text.h"
#include "base/time.h"
#include "capture/client/clock_offset.h"
#include "capture/client/profiler_client.h"
#include "capture/client/wire.h"
#include "capture/rank_outcomes.h"
#include "capture/rescue.h"
#include "capture/session_folder.h"
#include "capture/shortfall.h"
#include "capture/store_reply.h"
#include "capture/task_pool.h"
#include "fleetprof/remote_profiler_session_manager.h"
#include "proto/watch_ids.h"
#include "store/leftovers.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::system_clock;

constexpr auto kPollInterval = 20ms;
constexpr uint64_t kReplyMemory = 160 << 20;

std::string Seconds(Clock::duration span) {
  return fmt::format("{:.1f} s", std::max(0.0, std::chrono::duration<double>(span).count()));
}

// Returns whether the folder was empty.
bool RemoveIfEmpty(const Location& folder) {
  Store& store = StoreFor(folder);
  if (!folder.InBucket()) return store.Remove(folder).ok();
  // TensorFlow makes a placeholder object for each folder.
  store.Remove(folder.WithKey(std::string(folder.key()) + "/")).IgnoreError();
  bool empty = true;
  const absl::Status listed =
      store.List(folder, {}, [&](const ListPage& page) { return empty = page.files.empty(); });
  return listed.ok() && empty;
}

void RemoveOrPointOut(const Location& staging, CaptureObserver& observer) {
  if (RemoveIfEmpty(staging)) return;
  observer.OnNotice(fmt::format("Files that the hosts wrote remain in {}.", staging.text()));
}

// One window on some of the hosts.
class Attempt {
 public:
  Attempt(const CapturePlan& plan, const Location& rescue_folder, CaptureObserver& observer)
      : plan_(plan), storer_(plan.log_directory, rescue_folder), observer_(observer) {}
  Attempt(const CapturePlan& plan, const TraceSink& sink, CaptureObserver& observer)
      : plan_(plan), storer_(sink), observer_(observer), wire_id_(kWatchSessionId) {}

  // Gives each host an outcome. Returns those whose trace was empty, of which the observer has not
  // been told: another attempt may follow.
  absl::StatusOr<std::vector<HostOutcome*>> Run(const std::vector<HostOutcome*>& hosts,
                                                std::chrono::milliseconds delay) {
    for (HostOutcome* host : hosts) awaited_[host->address.ToString()] = host;
    delay_ends_ = Clock::now() + delay;
    FP_ASSIGN_OR_RETURN(
        manager_, RemoteProfilerSessionManager::Create(Options(hosts, delay), plan_.resolver));
    while (!awaited_.empty() || !storing_.empty()) {
      FollowInterrupts();
      if (awaited_.empty()) {
        storing_.front().done.wait_for(kPollInterval);
        observer_.OnProgress(
            {CapturePhase::kCollecting, "Storing " + CountOf(storing_.size(), "trace")});
      } else if (std::optional<HostResult> result = manager_->Next(kPollInterval)) {
        Receive(*std::move(result));
        if (announced_ && !awaited_.empty()) ShowProgress();
      } else {
        ShowProgress();
      }
      ReportStored();
    }
    RemoveStagingFolder();
    PointOutClocks();
    return empty_;
  }

  // Whether any host recorded something, stored or not.
  bool saw_events() const { return saw_events_; }
  std::optional<Clock::time_point> start() const { return manager_->start_time(); }

 private:
  struct Storing {
    HostOutcome* host;
    bool empty;
    std::chrono::milliseconds window;  // Zero if an interrupt ended it.
    Clock::time_point replied;
    std::future<void> done;
    absl::StatusOr<StoredTrace> stored{};  // Set by the task that `done` waits for.
    std::vector<RankOutcome> ranks{};      // So is this.
  };

  SessionManagerOptions Options(const std::vector<HostOutcome*>& hosts,
                                std::chrono::milliseconds delay) const {
    SessionManagerOptions options{
        .profile = plan_.profile,
        .duration = plan_.duration,
        .max_session_duration = plan_.duration == 0ms ? 0ms : plan_.duration + plan_.timeout,
        .delay = delay,
        .connect_timeout = plan_.connect_timeout,
        .session_id = wire_id_,
        .repository_root = plan_.fetch ? plan_.host_directory : plan_.log_directory.text(),
        .reply_memory = kReplyMemory};
    for (const HostOutcome* host : hosts) options.addresses.push_back(host->address.ToString());
    return options;
  }

  void FollowInterrupts() {
    const int interrupts = observer_.Interrupts();
    if (interrupts >= 1 && !stopped_) {
      stopped_ = true;
      manager_->Stop(plan_.timeout);
      if (manager_->start_time()) {
        window_ends_ = std::min(window_ends_, Clock::now());
        observer_.OnWindow("Stopping, and collecting the traces. Ctrl-C again gives them up.");
        if (manager_->OutlastsStop()) {
          observer_.OnNotice("PyTorch cannot stop early: its traces come when the window ends.");
        }
      }
    }
    if (interrupts >= 2) manager_->Cancel();
  }

  void Receive(HostResult result) {
    HostOutcome* host = awaited_.extract(result.address).mapped();
    if (!result.reply.ok()) {
      const absl::Status& failure = result.reply.status();
      host->ranks.clear();
      host->stored_bytes = plan_.explain ? plan_.explain(host->address, failure) : failure;
      return observer_.OnHostDone(*host);
    }
    host->ended_early = !stopped_ && IsCutShort(Clock::now() - *start(), plan_.duration);
    observer_.OnHostReplied(*host);
    const bool empty = result.reply->empty_trace;
    saw_events_ = saw_events_ || !empty;
    host->wrote_its_trace = !result.reply->path_on_server.empty();
    saw_written_file_ = saw_written_file_ || host->wrote_its_trace;
    storing_.push_back({host, empty, stopped_ ? 0ms : plan_.duration, Clock::now()});
    Storing& storing = storing_.back();
    storing.done = uploads_.Submit([this, &storing, reply = *std::move(result.reply)]() mutable {
      // Freeing the trace lets the next one come.
      storing.stored = reply.pytorch ? KeepRanks(*std::exchange(reply, {}).pytorch, storing)
                                     : Keep(std::exchange(reply, {}), *storing.host);
    });
  }

  absl::StatusOr<StoredTrace> Keep(const ProfileReply& reply, const HostOutcome& host) {
    if (!plan_.fetch || reply.path_on_server.empty()) return storer_.Keep(reply, host.file);
    absl::StatusOr<SharedBytes> trace = plan_.fetch(host.address, reply.path_on_server);
    if (reply.empty_trace) return storer_.Keep({.empty_trace = true}, host.file);
    if (!trace.ok()) return trace.status();
    return storer_.Keep({.xspace = *std::move(trace)}, host.file);
  }

  absl::StatusOr<StoredTrace> KeepRanks(const RankTraces& traces, Storing& storing) {
    storing.ranks = storer_.KeepRanks(traces, *storing.host);
    FP_ASSIGN_OR_RETURN(const uint64_t bytes, StoredBytesOf(storing.ranks));
    return StoredTrace{bytes, {.window = RecordedWindow{traces.start, traces.stop}}};
  }

  void RecordOutcome(const Storing& storing) {
    HostOutcome& host = *storing.host;
    host.ranks = storing.ranks;
    if (!storing.stored.ok()) {
      host.stored_bytes = storing.stored.status();
      return;
    }
    const TraceFacts& facts = storing.stored->facts;
    host.stored_bytes = storing.stored->bytes;
    host.shortfall =
        host.ranks.empty() ? ShortfallOf(facts, storing.window) : ShortfallOf(host.ranks);
    if (!facts.window) return;
    host.ended_early |= IsCutShort(facts.window->stop - facts.window->start, storing.window);
    const auto offset = ClockOffset::From(*facts.window, *manager_->start_time(), storing.replied);
    if (offset.IsNotable()) wrong_clocks_[host.name] = offset;
  }

  void PointOutClocks() {
    if (wrong_clocks_.empty()) return;
    const auto& [name, offset] = *std::ranges::max_element(
        wrong_clocks_, {}, [](const auto& each) { return abs(each.second.Proven()); });
    const size_t others = wrong_clocks_.size() - 1;
    observer_.OnNotice(fmt::format(
        "The clock of {} is {}{}. The window opened on time, but each trace is dated by its "
        "host's clock.",
        name, offset.ToString(),
        others == 0 ? "" : ", and it also differs on " + CountOf(others, "other host")));
  }

  void ReportStored() {
    storing_.remove_if([this](Storing& each) {
      if (each.done.wait_for(0s) != std::future_status::ready) return false;
      each.done.get();
      RecordOutcome(each);
      if (each.empty) {
        empty_.push_back(each.host);
      } else {
        observer_.OnHostDone(*each.host);
      }
      return true;
    });
  }

  void ShowProgress() {
    const Clock::time_point now = Clock::now();
    const std::optional<Clock::time_point> start = manager_->start_time();
    if (!start && now < delay_ends_) {
      return observer_.OnProgress(
          {CapturePhase::kWaiting, "Starting in " + Seconds(delay_ends_ - now)});
    }
    if (!start) return observer_.OnProgress({CapturePhase::kConnecting, "Connecting"});
    if (now < *start) {
      return observer_.OnProgress(
          {CapturePhase::kConnecting, "Starting in " + Seconds(*start - now)});
    }
    if (!announced_ && !stopped_) AnnounceWindow(*start);
    if (now < window_ends_) {
      CaptureProgress progress{CapturePhase::kCapturing, "Capturing: " + Seconds(now - *start)};
      if (plan_.duration > 0ms) progress.share = 1.0 * (now - *start) / plan_.duration;
      return observer_.OnProgress(progress);
    }
    const std::string others =
        awaited_.size() > 1 ? " and " + CountOf(awaited_.size() - 1, "other host") : "";
    observer_.OnProgress(
        {CapturePhase::kCollecting,
         fmt::format("Collecting from {}{}: {} of at most {}", awaited_.begin()->second->name,
                     others, Seconds(now - window_ends_),
                     FormatMilliseconds(plan_.timeout.count()))});
  }

  void AnnounceWindow(Clock::time_point start) {
    announced_ = true;
    const bool bounded = plan_.duration > 0ms;
    if (bounded) window_ends_ = start + plan_.duration;
    observer_.OnWindow(fmt::format(
        "Capturing {} {}.", CountOf(awaited_.size(), "host"),
        bounded ? "for " + FormatMilliseconds(plan_.duration.count()) : "until Ctrl-C"));
  }

  void RemoveStagingFolder() {
    const Location staging = plan_.log_directory.Child(wire_id_);
    if (!staging.InBucket() || saw_written_file_) RemoveOrPointOut(staging, observer_);
  }

  const CapturePlan& plan_;
  ReplyStorer storer_;
  CaptureObserver& observer_;
  // Never the session's name, which an earlier Terminate may have spent. A server that writes its
  // own trace uses the id as a folder, and this one is new, so it holds nothing stale, and is left
  // out of listings, so no reader sees half a file, or the file of an empty window.
  const std::string wire_id_ = fmt::format("{}{}{}", kPartialPrefix, RandomId(), kPartialSuffix);
  std::unique_ptr<RemoteProfilerSessionManager> manager_;
  std::map<std::string, HostOutcome*> awaited_;  // By address.
  std::vector<HostOutcome*> empty_;
  std::map<std::string, ClockOffset> wrong_clocks_;  // By the host's name.
  Clock::time_point delay_ends_;
  Clock::time_point window_ends_ = Clock::time_point::max();
  bool announced_ = false;
  bool stopped_ = false;
  bool saw_events_ = false;
  bool saw_written_file_ = false;
  std::list<Storing> storing_;
  TaskPool uploads_;  // Last, so that its tasks end first.
};

absl::StatusOr<SessionFolder> ReserveFolder(const CapturePlan& plan) {
  if (!plan.session_name.empty()) {
    return SessionFolder::Reserve(plan.log_directory, plan.session_name);
  }
  const int64_t start_ns = UnixNowNs() + std::chrono::nanoseconds(plan.delay).count();
  return SessionFolder::ReserveFirstFree(plan.log_directory, SessionNameAt(start_ns));
}

std::vector<HostOutcome> NameHosts(const std::vector<Address>& addresses, const Location& session) {
  const std::vector<std::string> names = HostNames(addresses);
  std::vector<HostOutcome> hosts(addresses.size());
  for (size_t i = 0; i < hosts.size(); ++i) {
    hosts[i].address = addresses[i];
    hosts[i].name = names[i];
    hosts[i].file = session.Child(names[i] + kProfileExtension);
  }
  return hosts;
}

std::vector<HostOutcome*> PointersTo(std::vector<HostOutcome>& hosts) {
  std::vector<HostOutcome*> pointers(hosts.size());
  std::ranges::transform(hosts, pointers.begin(), [](HostOutcome& host) { return &host; });
  return pointers;
}

}  // namespace

size_t CaptureOutcome::StoredCount() const {
  return std::ranges::count_if(hosts, [](const auto& host) { return host.stored_bytes.ok(); });
}

absl::StatusOr<CaptureOutcome> Capture(CapturePlan plan, CaptureObserver& observer) {
  RemoveDuplicates(plan.hosts);
  FP_ASSIGN_OR_RETURN(const SessionFolder folder, ReserveFolder(plan));
  if (!plan.log_directory.InBucket()) {
    // What servers wrote for a capture that was killed may be the only copy, so it is not deleted.
    for (const Location& staging : LongAbandonedPartialFolders(plan.log_directory)) {
      RemoveOrPointOut(staging, observer);
    }
  }
  if (plan.profile.advanced_configuration.contains(kContinuousProfilingKey)) {
    observer.OnNotice(fmt::format(
        "{} is not passed on: with it, a host sends only the last seconds of the window.",
        kContinuousProfilingKey));
  }
  const Location rescue_folder = NewRescueFolder(plan.rescue_directory);
  CaptureOutcome outcome{.session = folder.location(),
                         .hosts = NameHosts(plan.hosts, folder.location())};

  std::vector<HostOutcome*> without_trace = PointersTo(outcome.hosts);
  while (true) {
    Attempt attempt(plan, rescue_folder, observer);
    const std::chrono::milliseconds delay = outcome.attempts++ == 0 ? plan.delay : 0ms;
    FP_ASSIGN_OR_RETURN(without_trace, attempt.Run(without_trace, delay));
    outcome.interrupted = observer.Interrupts() > 0;
    // A host that was idle beside busy ones is not tried again: its window would not be theirs.
    const bool all_idle = !without_trace.empty() && !attempt.saw_events();
    if (!all_idle || outcome.interrupted || outcome.attempts > plan.retries) break;
    observer.OnNotice(fmt::format("Every trace was empty. Trying again ({} of {}).",
                                  outcome.attempts, plan.retries));
  }
  for (const HostOutcome* host : without_trace) observer.OnHostDone(*host);
  return outcome;
}

absl::StatusOr<CaptureOutcome> CaptureForWatcher(CapturePlan plan, const TraceSink& sink,
                                                 CaptureObserver& observer) {
  RemoveDuplicates(plan.hosts);
  CaptureOutcome outcome{.hosts = NameHosts(plan.hosts, plan.log_directory), .attempts = 1};
  Attempt attempt(plan, sink, observer);
  FP_RETURN_IF_ERROR(attempt.Run(PointersTo(outcome.hosts), 0ms).status());
  outcome.start = attempt.start();
  outcome.interrupted = observer.Interrupts() > 0;
  return outcome;
}

}  // namespace fleetprof

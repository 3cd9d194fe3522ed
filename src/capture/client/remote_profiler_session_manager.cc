#include "fleetprof/remote_profiler_session_manager.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include "base/open_file_limit.h"
#include "base/random.h"
#include "capture/client/failure.h"
#include "capture/client/handover_queue.h"
#include "capture/client/profiler_client.h"
#include "capture/client/rank_report.h"
#include "proto/watch_ids.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using Clock = std::chrono::system_clock;

// Stands for "unbounded" where a number is needed: a server returns at once from a window of zero.
constexpr milliseconds kForever = std::chrono::years(10);

// So few may each send ahead of their turn, which is much faster through a tunnel.
constexpr size_t kMostFastHosts = 16;

// A watcher that is told to end its window frees the server once it has gathered the trace.
constexpr milliseconds kWatcherLeavesWithin = 3s;
// Plain PyTorch records to the end of the window, which is five minutes at most.
constexpr milliseconds kLongestWatchWindow = 6min;
// How late a host may join the window, if a watcher took it after its clock was read.
constexpr milliseconds kLatestJoining = 500ms;
constexpr milliseconds kAskAgainAfter = 25ms;

Deadline After(Deadline from, milliseconds span) { return from + std::min(span, kForever); }

// How far ahead the start must lie for every request to arrive before it. Connecting took several
// round trips, so it bounds the one trip that a request makes. Each host adds the cost of a send,
// which on a busy machine is up to ten times the usual; connecting shows that too.
Clock::duration LeadTime(size_t hosts, Clock::duration slowest_connection) {
  constexpr auto kSchedulingMargin = 50ms;
  const Clock::duration sending = hosts * 500us;
  return kSchedulingMargin + std::min<Clock::duration>(slowest_connection, 500ms) +
         std::clamp(slowest_connection, sending, 10 * sending);
}

ProfileRequest RequestFor(const SessionManagerOptions& options) {
  return {.options = options.profile,
          .duration = options.duration == 0ms ? kForever : options.duration,
          .session_id = options.session_id,
          .repository_root = options.repository_root,
          .handover = std::max(options.max_session_duration - options.duration, 0ms)};
}

absl::Status CheckOptions(const SessionManagerOptions& options) {
  if (options.addresses.empty()) return absl::InvalidArgumentError("no address was given");
  if (std::min({options.duration, options.max_session_duration, options.delay}) < 0ms) {
    return absl::InvalidArgumentError("a duration or delay is negative");
  }
  if (options.connect_timeout <= 0ms) {
    return absl::InvalidArgumentError("the connect timeout must be positive");
  }
  if (options.max_session_duration > 0ms && options.duration == 0ms) {
    return absl::InvalidArgumentError("an unbounded duration needs an unbounded session");
  }
  if (options.max_session_duration > 0ms && options.max_session_duration < options.duration) {
    return absl::InvalidArgumentError("the maximum session length is below the duration");
  }
  return CheckRequest(RequestFor(options));
}

// One thread takes the hosts through connecting, reading clocks, the delay, the window and the
// handover. It alone makes and destroys clients; their callbacks only record what happened.
class Manager final : public RemoteProfilerSessionManager {
 public:
  Manager(SessionManagerOptions options, const AddressResolver& resolver)
      : options_(std::move(options)),
        hosts_(options_.addresses.size()),
        queue_(options_.reply_memory) {
    const Deadline earliest_start = After(Clock::now(), options_.delay);
    for (size_t i = 0; i < hosts_.size(); ++i) {
      const absl::StatusOr<Address> target = Resolve(options_.addresses[i], resolver);
      if (target.ok()) {
        hosts_[i].target = *target;
      } else {
        Finish(i, target.status());
      }
    }
    thread_ = std::jthread([this, earliest_start] { Run(earliest_start); });
  }

  ~Manager() override { Cancel(); }

  std::vector<HostResult> WaitForCompletion() override {
    Lock lock(mutex_);
    queue_.LiftLimit();
    changed_.wait(lock, [this] { return AllFinished(); });
    std::ranges::sort(untaken_);
    std::vector<HostResult> results;
    while (!untaken_.empty()) results.push_back(TakeResult());
    return results;
  }

  std::optional<HostResult> Next(milliseconds patience) override {
    Lock lock(mutex_);
    changed_.wait_for(lock, std::min(patience, kForever),
                      [this] { return !untaken_.empty() || AllFinished(); });
    if (untaken_.empty()) return std::nullopt;
    return TakeResult();
  }

  void Stop(milliseconds handover) override {
    const Lock lock(mutex_);
    if (!start_time_) return FinishRest(Cancelled());
    for (size_t i = 0; i < hosts_.size() && Clock::now() < *start_time_; ++i) {
      if (hosts_[i].RunsToTheEnd()) Finish(i, Cancelled());
    }
    if (!handover_deadline_) handover_deadline_ = After(Clock::now(), handover);
    changed_.notify_all();
  }

  bool OutlastsStop() const override {
    const Lock lock(mutex_);
    return start_time_ && Clock::now() >= *start_time_ &&
           std::ranges::any_of(
               hosts_, [](const Host& host) { return host.RunsToTheEnd() && !host.result; });
  }

  void Cancel() override {
    const Lock lock(mutex_);
    FinishRest(Cancelled());
  }

  std::optional<Clock::time_point> start_time() const override {
    const Lock lock(mutex_);
    return start_time_;
  }

 private:
  using Lock = std::unique_lock<std::mutex>;

  struct Host {
    Address target;
    std::unique_ptr<ProfilerClient> client;
    bool connected = false;
    bool reading_clock = false;
    absl::Status busy;  // Set while another profiler keeps its clock from being read.
    std::optional<Clock::duration> clock_offset;  // How far it is ahead of this machine.
    milliseconds notice{0};
    std::optional<Clock::time_point> waiting_since;  // For its turn to hand its trace over.
    Clock::duration waited{};
    std::optional<absl::StatusOr<ProfileReply>> result;  // Stays set once it is taken.

    // Only `fleetprof run` asks for notice, and PyTorch's profiler takes no order to stop.
    bool RunsToTheEnd() const { return notice > 0ms; }
  };

  static absl::StatusOr<Address> Resolve(std::string address, const AddressResolver& resolver) {
    if (resolver) {
      FP_ASSIGN_OR_RETURN(address, resolver(address));
    }
    return Address::Parse(address, kDefaultProfilerPort);
  }

  void Run(Deadline earliest_start) {
    Lock lock(mutex_);
    Clock::duration lead = LeadTime(hosts_.size(), Connect(lock));
    ReadClocks(lock, /*only_busy=*/false);
    if (IsWatcher()) {
      GiveWay();
    } else {
      DisplaceWatchers(lock);
    }
    lead += std::ranges::max_element(hosts_, {}, &Host::notice)->notice;
    changed_.wait_until(lock, earliest_start - lead, [this] { return AllFinished(); });
    if (!AllFinished()) {
      OpenWindow(Clock::now() + lead, lock);
      AwaitReplies(lock);
    }
    // A client waits for its callbacks, and they take the lock.
    lock.unlock();
    for (Host& host : hosts_) host.client.reset();
  }

  // Returns how long the slowest host that answered took.
  Clock::duration Connect(Lock& lock) {
    const Clock::time_point began = Clock::now();
    const bool take_turns = options_.reply_memory > 0 && hosts_.size() > kMostFastHosts;
    const auto buffering =
        take_turns ? RpcChannel::Buffering::kFrugal : RpcChannel::Buffering::kFast;
    for (size_t i = 0; i < hosts_.size(); ++i) {
      if (hosts_[i].result) continue;
      hosts_[i].client = std::make_unique<ProfilerClient>(hosts_[i].target, buffering);
      hosts_[i].client->Connect(Deadline::max(), [this, i, began](const absl::Status& status) {
        const Lock held(mutex_);
        if (!status.ok()) return Finish(i, status);
        hosts_[i].connected = true;
        slowest_connection_ = Clock::now() - began;
        changed_.notify_all();
      });
    }
    // While answers keep coming, the rest may only be queued behind them on this machine.
    const Clock::time_point dialled = Clock::now();
    for (size_t i = 0; i < hosts_.size(); ++i) {
      while (!hosts_[i].connected && !hosts_[i].result) {
        const Deadline deadline =
            After(std::max(dialled, began + slowest_connection_), options_.connect_timeout);
        if (Clock::now() < deadline) {
          changed_.wait_until(lock, deadline);
        } else {
          Finish(i, NoAnswerInTime());
        }
      }
    }
    return slowest_connection_;
  }

  // A host that does not tell its time is captured all the same.
  void ReadClocks(Lock& lock, bool only_busy) {
    for (size_t i = 0; i < hosts_.size(); ++i) {
      if (hosts_[i].result || (only_busy && hosts_[i].busy.ok())) continue;
      hosts_[i].reading_clock = true;
      // A reply that waited for the lock would give wider bounds.
      lock.unlock();
      const Deadline deadline = After(Clock::now(), options_.connect_timeout);
      const auto record = std::bind_front(&Manager::RecordClock, this, i);
      if (IsWatcher()) {
        hosts_[i].client->ReadClock(deadline, record, kWatchClockId);
      } else {
        hosts_[i].client->ReadClock(deadline, record);
      }
      lock.lock();
    }
    for (const Host& host : hosts_) {
      changed_.wait(lock, [&] { return !host.reading_clock || host.result; });
    }
  }

  void RecordClock(size_t i, const absl::StatusOr<ClockReading>& clock) {
    const Lock held(mutex_);
    Host& host = hosts_[i];
    host.reading_clock = false;
    host.busy = FailureOf(clock.status()) == HostFailure::kBusy ? clock.status() : absl::OkStatus();
    if (clock.ok()) {
      host.clock_offset = clock->offset.Proven();
      host.notice = clock->notice;
    }
    changed_.notify_all();
  }

  bool IsWatcher() const { return options_.session_id == kWatchSessionId; }

  // Whoever profiles one host may be about to want the others.
  void GiveWay() {
    const auto taken =
        std::ranges::find_if(hosts_, [](const Host& host) { return !host.busy.ok(); });
    if (taken != hosts_.end()) FinishRest(absl::Status(taken->busy));
  }

  // A host that is still busy afterwards fails when it is asked for its trace.
  void DisplaceWatchers(Lock& lock) {
    const Clock::time_point began = Clock::now();
    const auto may_come_free = [&](const Host& host) {
      const bool is_known = MessageOf(host.busy) == kHeldByWatcher;
      return !host.result && !host.busy.ok() &&
             Clock::now() - began < (is_known ? kLongestWatchWindow : kWatcherLeavesWithin);
    };
    for (const Host& host : hosts_) {
      if (may_come_free(host)) host.client->Terminate(std::string(kWatchSessionId));
    }
    while (std::ranges::any_of(hosts_, may_come_free)) {
      changed_.wait_for(lock, kAskAgainAfter, [this] { return AllFinished(); });
      ReadClocks(lock, /*only_busy=*/true);
    }
  }

  // A server sleeps until its start time, and nothing wakes it. So one whose clock is unknown, and
  // may be far behind, is given no start time, and is asked when the window opens.
  void OpenWindow(Clock::time_point start, Lock& lock) {
    start_time_ = start;
    for (size_t i = 0; i < hosts_.size(); ++i) {
      if (hosts_[i].clock_offset) RequestTrace(i);
    }
    changed_.wait_until(lock, start, [this] { return AllFinished(); });
    for (size_t i = 0; i < hosts_.size(); ++i) {
      if (!hosts_[i].clock_offset) RequestTrace(i);
    }
  }

  void RequestTrace(size_t i) {
    if (hosts_[i].result) return;
    ProfileRequest request = RequestFor(options_);
    request.host_name = file_names_[i];
    if (const auto offset = hosts_[i].clock_offset) request.start_time = *start_time_ + *offset;
    // gRPC's own deadline would end a reply that only waits for its turn.
    hosts_[i].client->Profile(
        request, Deadline::max(),
        [this, i](absl::StatusOr<ProfileReply> reply) {
          const Lock held(mutex_);
          if (MayHaveLostToWatcher(hosts_[i], reply.status())) return AskAgainSoon(i);
          if (IsStartFailure(reply.status())) {
            reply = AsHostError(HostFailure::kTracerFailed, reply.status());
          }
          Finish(i, std::move(reply));
        },
        [this, i] {
          const Lock held(mutex_);
          if (hosts_[i].result) return;
          hosts_[i].waiting_since = Clock::now();
          queue_.Join(i);
          changed_.notify_all();
        });
  }

  void AwaitReplies(Lock& lock) {
    // Nothing says when the caller frees a reply.
    constexpr auto kPollInterval = 5ms;
    const milliseconds session = options_.max_session_duration;
    Deadline deadline = After(*start_time_, session == 0ms ? kForever : session);
    bool stopped = false;
    while (!AllFinished()) {
      if (!to_close_.empty()) {
        CloseFinished(lock);
        continue;
      }
      if (!to_ask_again_.empty()) {
        AskAgain(lock);
        continue;
      }
      if (handover_deadline_ && !std::exchange(stopped, true)) {
        deadline = std::min(deadline, *handover_deadline_);
        for (const Host& host : hosts_) {
          if (!host.result) host.client->Terminate(options_.session_id);
        }
      }
      const Clock::time_point now = Clock::now();
      GiveTurns(now);
      const Deadline next = now < deadline ? deadline : TimeOutLateHosts(deadline, now);
      if (!to_close_.empty()) continue;
      changed_.wait_until(lock, queue_.HasWaiting() ? now + kPollInterval : next);
    }
  }

  void AskAgain(Lock& lock) {
    const std::vector<size_t> taken = std::exchange(to_ask_again_, {});
    for (const size_t i : taken) {
      if (!hosts_[i].result) hosts_[i].client->Terminate(std::string(kWatchSessionId));
    }
    changed_.wait_for(lock, kAskAgainAfter, [this] { return AllFinished(); });
    for (const size_t i : taken) RequestTrace(i);
  }

  // A connection keeps buffers as large as what came through it.
  void CloseFinished(Lock& lock) {
    const std::vector<size_t> finished = std::exchange(to_close_, {});
    lock.unlock();
    for (const size_t i : finished) hosts_[i].client.reset();
    lock.lock();
  }

  void GiveTurns(Clock::time_point now) {
    for (const size_t i : queue_.Admit(now)) {
      hosts_[i].waited = now - *std::exchange(hosts_[i].waiting_since, std::nullopt);
      hosts_[i].client->Receive();
    }
    for (const size_t i : queue_.ToAsk(now)) {
      hosts_[i].client->Connect(Deadline::max(), [this, i](const absl::Status&) {
        const Lock held(mutex_);
        queue_.Answered(i, Clock::now());
      });
    }
  }

  // Returns when the next one will be late.
  Deadline TimeOutLateHosts(Deadline deadline, Clock::time_point now) {
    Deadline next = After(now, kForever);
    for (size_t i = 0; i < hosts_.size(); ++i) {
      if (hosts_[i].result || hosts_[i].waiting_since) continue;
      const Deadline own = deadline + hosts_[i].waited;
      if (own <= now) {
        Finish(i, NoTraceInTime());
      } else {
        next = std::min(next, own);
      }
    }
    return next;
  }

  // The functions from here on need the lock.

  bool AllFinished() const { return finished_ == hosts_.size(); }

  // It was free a moment ago, when its clock was read.
  bool MayHaveLostToWatcher(const Host& host, const absl::Status& status) const {
    return FailureOf(status) == HostFailure::kBusy && !IsWatcher() && host.busy.ok() &&
           !host.result && !handover_deadline_ && !host.RunsToTheEnd() &&
           Clock::now() <
               *start_time_ + std::min(kLatestJoining, RequestFor(options_).duration / 4);
  }

  void AskAgainSoon(size_t index) {
    queue_.Leave(index, {});
    hosts_[index].waiting_since.reset();
    to_ask_again_.push_back(index);
    changed_.notify_all();
  }

  // Each tracer has its own words for it, but nothing else fails in this way during the window.
  bool IsStartFailure(const absl::Status& status) const {
    return absl::IsInternal(status) && FailureOf(status) == HostFailure::kOther &&
           options_.profile.device_tracer_level > 0 && !handover_deadline_ &&
           Clock::now() < After(*start_time_, RequestFor(options_).duration);
  }

  absl::Status Cancelled() const {
    return HostError(HostFailure::kCancelled, start_time_ ? "stopped before its trace came"
                                                          : "stopped before the window opened");
  }

  // A host's first result stands.
  void Finish(size_t index, absl::StatusOr<ProfileReply> result) {
    if (hosts_[index].result) return;
    queue_.Leave(index, result.ok() ? TraceBytesOf(*result) : SharedBytes());
    hosts_[index].result = std::move(result);
    to_close_.push_back(index);
    untaken_.push_back(index);
    ++finished_;
    changed_.notify_all();
  }

  void FinishRest(const absl::Status& status) {
    for (size_t i = 0; i < hosts_.size(); ++i) Finish(i, status);
  }

  HostResult TakeResult() {
    const size_t index = untaken_.front();
    untaken_.pop_front();
    return {options_.addresses[index], *std::move(hosts_[index].result)};
  }

  const SessionManagerOptions options_;
  const std::vector<std::string> file_names_ = ToDistinctFileNames(options_.addresses);
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Host> hosts_;       // In the order of the options' addresses.
  std::deque<size_t> untaken_;    // Hosts that have a result, in order of arrival.
  std::vector<size_t> to_close_;  // Those that have one, and may still have a client.
  std::vector<size_t> to_ask_again_;
  HandoverQueue queue_;
  size_t finished_ = 0;
  Clock::duration slowest_connection_{};
  std::optional<Clock::time_point> start_time_;
  std::optional<Deadline> handover_deadline_;  // Set by Stop.
  std::jthread thread_;                        // Last, so that it is joined first.
};

}  // namespace

absl::StatusOr<std::unique_ptr<RemoteProfilerSessionManager>> RemoteProfilerSessionManager::Create(
    SessionManagerOptions options, const AddressResolver& resolver) {
  FP_RETURN_IF_ERROR(CheckOptions(options));
  std::set<std::string> seen;
  std::erase_if(options.addresses, [&](auto& address) { return !seen.insert(address).second; });
  FP_RETURN_IF_ERROR(AllowConnectionsTo(options.addresses.size()));
  if (options.session_id.empty()) options.session_id = RandomId();
  return std::make_unique<Manager>(std::move(options), resolver);
}

}  // namespace fleetprof

#include "watch/watcher.h"

#include <fmt/core.h>

#include <thread>

#include "base/text.h"
#include "base/time.h"
#include "capture/client/failure.h"
#include "proto/watch_ids.h"
#include "store/leftovers.h"
#include "store/schemes/store_for.h"
#include "watch/alerts.h"
#include "watch/history.h"
#include "watch/kept_sessions.h"
#include "watch/memory_json.h"

namespace fleetprof::watch {
namespace {

// The history may take this part of --keep.
constexpr uint64_t kHistoryDivisor = 10;
constexpr std::chrono::milliseconds kStacksWindow{200};

double NowUnixMs() { return static_cast<double>(UnixNowNs()) / 1e6; }

std::string_view RiskOf(Profiler profiler) {
  switch (profiler) {
    case Profiler::kKineto:
      return "Note: a rank that exits during a window crashes in PyTorch's clean-up.";
    case Profiler::kWritesFiles:
      return "Note: if this is TensorFlow 2.19, its profiler can crash a multi-worker job. The "
             "job's own profiler fails if it starts during a window.";
    case Profiler::kReplies:
      break;
  }
  return "Note: the job's own profiler, as in jax.profiler.trace, fails if it starts during a "
         "window.";
}

// What a killed watcher was writing, and what servers wrote for its last window.
void RemoveLeftovers(const Location& folder) {
  if (!folder.InBucket()) {
    RemovePartialFiles(folder, Abandoned::kAll);
    RemovePartialFiles(folder.Child("sessions"), Abandoned::kAll);
  }
  const absl::StatusOr<std::vector<FileInfo>> files = FilesUnder(folder.Child(kWatchSessionId), {});
  for (const FileInfo& file : files.value_or(std::vector<FileInfo>()))
    StoreFor(folder).Remove(file.location).IgnoreError();
}

class Watcher {
 public:
  Watcher(const WatchPlan& plan, const WatchObserver& observer, Location folder, History history,
          KeptSessions kept, Memory memory)
      : plan_(plan),
        observer_(observer),
        folder_(std::move(folder)),
        history_(std::move(history)),
        kept_(std::move(kept)),
        judge_(std::move(memory)),
        schedule_(plan.pacing) {}

  absl::Status Run() {
    NextWindow next{NowUnixMs() + static_cast<double>(plan_.capture.delay.count()),
                    schedule_.WindowMs(judge_.memory())};
    for (int taken = 0; plan_.windows == 0 || taken < plan_.windows; ++taken) {
      // A window opens some time after it is asked for.
      if (!WaitFor(next.start_unix_ms - lead_ms_ - NowUnixMs())) break;
      absl::StatusOr<Window> window = Take(next.duration_ms, taken == 0);
      if (observer_.stopped()) break;
      FP_RETURN_IF_ERROR(window.status());
      FP_ASSIGN_OR_RETURN(next, Digest(*std::move(window)));
    }
    return absl::OkStatus();
  }

 private:
  bool WaitFor(double ms) const {
    using std::chrono::steady_clock;
    const auto until = steady_clock::now() + std::chrono::duration<double, std::milli>(ms);
    while (!observer_.stopped() && steady_clock::now() < until)
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
    return !observer_.stopped();
  }

  // A job whose pods are gone may come back, but a first listing that is refused will not.
  absl::StatusOr<Window> Take(double duration_ms, bool is_first) {
    capture_ = plan_.capture;
    capture_.log_directory = folder_;
    capture_.duration = std::chrono::milliseconds(std::llround(duration_ms));
    if (plan_.named_hosts != nullptr) {
      const absl::Status listed = plan_.named_hosts->ApplyTo(capture_, doubt_);
      if (is_first && !absl::IsNotFound(listed)) FP_RETURN_IF_ERROR(listed);
      if (!listed.ok()) {
        return Window{
            .reading = {.start_unix_ms = NowUnixMs(),
                        .missing = {{"all", AsHostError(HostFailure::kNoSuchHost, listed)}}}};
      }
    }
    const double asked_unix_ms = NowUnixMs();
    FP_ASSIGN_OR_RETURN(Window window, TakeWindow(capture_, observer_.stopped));
    if (window.reading.HasSteps() && window.reading.missing.empty())
      lead_ms_ = std::min(window.reading.start_unix_ms - asked_unix_ms, kLongestLeadMs);
    return window;
  }

  absl::StatusOr<NextWindow> Digest(Window window) {
    const Reading& reading = window.reading;
    const Verdict verdict = judge_.Take(reading);
    Record record{.window = judge_.memory().windows,
                  .state = verdict.state,
                  .reading = reading,
                  .recovered = verdict.recovered,
                  .analysis_ms = window.analysis_ms};
    if (!verdict.note.empty()) record.notes.push_back(verdict.note);
    if (reading.HasSteps() && !reading.serves) record.breakdown = window.summary.breakdown;
    if (verdict.onset) RaiseAlert(*verdict.onset, window, record);
    if (verdict.is_learnt && !record.session) ConsiderAsBaseline(window, record);
    if (const Usual* usual = judge_.usual()) {
      record.usual_ms = usual->step_ms();
      if (!usual->baseline.empty()) record.baseline = kept_.FolderOf(usual->baseline);
    }
    record.open = judge_.memory().open;

    const double now_unix_ms = NowUnixMs();
    const NextWindow next = schedule_.After(reading, verdict, judge_.memory(), now_unix_ms);
    record.cost = schedule_.cost();
    record.cost_is_measured = schedule_.IsCostMeasured();
    record.next_in_ms = std::max(next.start_unix_ms - now_unix_ms, lead_ms_);
    if (schedule_.backs_off()) record.notes.emplace_back("The next window waits, to cost less.");
    FP_RETURN_IF_ERROR(Store(record));
    observer_.on_window(record);
    FP_RETURN_IF_ERROR(MindTheJob(window));

    if (!reading.gave_way) doubt_ = DoubtAfter(reading);
    HoldIfItFallsSilent(std::move(window));
    return next;
  }

  NamedHosts::Doubt DoubtAfter(const Reading& reading) const {
    using enum NamedHosts::Doubt;
    if (!reading.missing.empty()) return kSomeFailed;
    return reading.answered.size() < judge_.memory().hosts.size() ? kSomeAreAwaited : kNone;
  }

  // No client can prevent these harms, so the user is told of them.
  absl::Status MindTheJob(const Window& window) {
    if (!window.files.empty() && !profiler_)
      observer_.notice(std::string(RiskOf(profiler_.emplace(window.profiler))));
    const auto died = [](const MissingHost& host) {
      return FailureOf(host.problem) == HostFailure::kDied;
    };
    if (profiler_ != Profiler::kWritesFiles || std::ranges::none_of(window.reading.missing, died) ||
        ++windows_with_deaths_ < 2)
      return absl::OkStatus();
    return absl::AbortedError(
        "a worker has died during a window for the second time. TensorFlow 2.19's profiler can "
        "cause that, so the watch ends here: read the worker's log");
  }

  // Only that window can show who stopped first. The empty ones after it do not replace it.
  void HoldIfItFallsSilent(Window window) {
    const Reading& reading = window.reading;
    const bool hangs =
        std::ranges::count(judge_.memory().open, Trouble::kHang, &OpenAlert::trouble);
    if (reading.HasSteps() || hangs) before_.reset();
    const bool falls_silent =
        reading.HasSteps() ? reading.EndsInSilence() : !hangs && !before_ && reading.events > 0;
    if (falls_silent) before_ = std::move(window);
  }

  // It is slow and large while a job runs, so it is taken only of one that has stopped.
  std::optional<Window> TakeStacks() const {
    CapturePlan probe = capture_;
    probe.duration = kStacksWindow;
    probe.profile.python_tracer_level = 1;
    absl::StatusOr<Window> stacks = TakeWindow(probe, observer_.stopped);
    return stacks.ok() ? std::optional(*std::move(stacks)) : std::nullopt;
  }

  std::optional<LoadedJob> LoadBaseline(const Usual& usual) const {
    if (usual.baseline.empty()) return std::nullopt;
    const absl::StatusOr<Listing> found =
        FindSessions(kept_.FolderOf(usual.baseline), Merging::kOff, Dating::kNone);
    if (found.ok() && !found->sessions.empty()) return LoadJob(found->sessions[0], {});
    return std::nullopt;
  }

  void RaiseAlert(const Onset& onset, const Window& window, Record& record) {
    const Usual* const usual = judge_.usual();
    const bool wants_stacks =
        onset.trouble == Trouble::kHang && window.profiler == Profiler::kKineto;
    const std::optional<Window> stacks = wants_stacks ? TakeStacks() : std::nullopt;
    const std::optional<LoadedJob> baseline =
        onset.trouble == Trouble::kSlow ? LoadBaseline(*usual) : std::nullopt;
    Alert alert = DescribeTrouble(
        onset, {window, before_ ? &*before_ : nullptr, stacks ? &*stacks : nullptr,
                baseline ? &*baseline : nullptr, usual != nullptr ? usual->step_ms() : 0});
    judge_.Name(alert.finding.kind, alert.finding.hosts);
    record.alert = std::move(alert.finding);
    if (!alert.window->files.empty()) Keep(*alert.window, record);
  }

  void ConsiderAsBaseline(const Window& window, Record& record) {
    Usual& usual = *judge_.usual();
    if (kept_.IsGone(usual.baseline)) usual.baseline.clear();
    if (!usual.WantsAsBaseline(window.reading) || !Keep(window, record)) return;
    usual.baseline = record.session->Name();
    usual.baseline_ms = window.reading.step_ms;
  }

  std::set<std::string> Baselines() const {
    std::set<std::string> names;
    for (const auto& [kind, usual] : judge_.memory().usual) names.insert(usual.baseline);
    return names;
  }

  uint64_t RoomForSessions() const { return plan_.keep_bytes - plan_.keep_bytes / kHistoryDivisor; }

  bool Keep(const Window& window, Record& record) {
    const absl::StatusOr<std::string> name =
        kept_.Keep(window.files, static_cast<int64_t>(window.reading.start_unix_ms * 1e6),
                   RoomForSessions(), Baselines());
    if (name.ok()) {
      record.session = kept_.FolderOf(*name);
    } else {
      record.notes.push_back(fmt::format("The window is not kept: {}.", MessageOf(name.status())));
    }
    return name.ok();
  }

  // The job is watched on while the log directory is away.
  absl::Status Store(Record& record) {
    absl::Status stored = history_.Append(RecordJson(record), MemoryJson(judge_.memory()));
    if (absl::IsAborted(stored)) return stored;
    if (stored.ok()) stored = history_.Trim(plan_.keep_bytes / kHistoryDivisor);
    if (stored.ok()) stored = kept_.Trim(RoomForSessions(), Baselines());
    if (!stored.ok())
      record.notes.push_back(fmt::format("The history is behind: {}.", MessageOf(stored)));
    record.kept_bytes = kept_.bytes() + history_.bytes();
    return absl::OkStatus();
  }

  static constexpr double kLongestLeadMs = 10'000;

  const WatchPlan& plan_;
  const WatchObserver& observer_;
  const Location folder_;
  History history_;
  KeptSessions kept_;
  Judge judge_;
  Schedule schedule_;
  CapturePlan capture_;  // Of the latest window.
  std::optional<Window> before_;
  double lead_ms_ = 0;
  NamedHosts::Doubt doubt_ = NamedHosts::Doubt::kNone;
  std::optional<Profiler> profiler_;
  int windows_with_deaths_ = 0;
};

absl::StatusOr<Memory> Recall(const WatchPlan& plan, const History& history, const Location& folder,
                              const WatchObserver& observer) {
  const absl::StatusOr<Memory> memory = MemoryFrom(history.state());
  if (plan.forgets) return Memory{.windows = memory.ok() ? memory->windows : 0};
  if (!memory.ok()) {
    return absl::DataLossError(
        fmt::format("what {} has learnt is damaged ({}): start again with --new-baseline",
                    folder.text(), MessageOf(memory.status())));
  }
  if (const auto usual = memory->usual.find(memory->kind); usual != memory->usual.end()) {
    observer.notice(fmt::format(
        "Carrying on after {}, with a usual step of {}. For another job, add --new-baseline.",
        CountOf(memory->windows, "window"), FormatMilliseconds(usual->second.step_ms())));
  }
  return memory;
}

}  // namespace

absl::Status Watch(const WatchPlan& plan, const WatchObserver& observer) {
  const Location& log_directory = plan.capture.log_directory;
  const Location folder = WatchesIn(log_directory).Child(plan.name);
  FP_ASSIGN_OR_RETURN(History history, History::Open(folder));
  RemoveLeftovers(folder);
  FP_ASSIGN_OR_RETURN(KeptSessions kept, KeptSessions::Open(log_directory, folder));
  FP_ASSIGN_OR_RETURN(Memory memory, Recall(plan, history, folder, observer));
  return Watcher(plan, observer, folder, std::move(history), std::move(kept), std::move(memory))
      .Run();
}

}  // namespace fleetprof::watch

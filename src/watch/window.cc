#include "watch/window.h"

#include <algorithm>
#include <mutex>

#include "analysis/job/hang.h"
#include "base/time.h"
#include "capture/client/failure.h"
#include "present/findings.h"

namespace fleetprof::watch {
namespace {

// What takes less in a window is not worth an alert.
constexpr double kLeastCheckpointMs = 100;
constexpr double kLeastCompileMs = 20;

class SilentObserver final : public CaptureObserver {
 public:
  explicit SilentObserver(const std::function<bool()>& stopped) : stopped_(stopped) {}

  // A window that is cut short is of no use, so its traces are given up at once.
  int Interrupts() override { return stopped_() ? 2 : 0; }
  void OnProgress(const CaptureProgress&) override {}
  void OnNotice(const std::string&) override {}
  void OnHostDone(const HostOutcome&) override {}

 private:
  const std::function<bool()>& stopped_;
};

void NoteOutcome(const std::string& name, const absl::Status& problem, Reading& reading) {
  const HostFailure failure = FailureOf(problem);
  if (failure == HostFailure::kBusy) {
    reading.gave_way = true;
  } else if (problem.ok() || failure == HostFailure::kEmpty ||
             failure == HostFailure::kIncomplete) {
    reading.answered.insert(name);
  } else {
    reading.missing.push_back({name, problem});
  }
}

// The whole steps that another follows.
std::vector<const Step*> TimedSteps(const Steps& steps) {
  std::vector<const Step*> timed;
  for (const Step& step : steps.list) {
    if (!step.cut && step.has_period) timed.push_back(&step);
  }
  return timed;
}

// Each step's own number, or else the process's count at its start.
std::vector<std::pair<Picos, double>> CountsOf(const Steps& steps,
                                               std::span<const ProgressMark> progress) {
  std::vector<std::pair<Picos, double>> counts;
  for (const Step& step : steps.list) {
    if (step.cut) continue;
    if (steps.numbered) {
      counts.emplace_back(step.window.begin, step.number);
      continue;
    }
    const auto mark =
        std::ranges::lower_bound(progress, step.window.begin, {}, &ProgressMark::time);
    // The first step may lack its first ops, and the last all of them.
    if (&step != steps.list.data() && mark != progress.end() && mark->time < step.window.end)
      counts.emplace_back(step.window.begin, mark->count);
  }
  return counts;
}

// Nothing unless every step raises the count by about as much.
std::optional<StepMarks> MarksOf(const HostSummary& host, std::span<const ProgressMark> progress,
                                 double start_unix_ms) {
  const std::vector<std::pair<Picos, double>> counts = CountsOf(host.steps, progress);
  if (counts.size() < 2) return std::nullopt;
  const double per_step = (counts.back().second - counts.front().second) / (counts.size() - 1);
  const auto is_uneven = [&](const auto& a, const auto& b) {
    return std::abs(b.second - a.second - per_step) >= 0.02 * per_step;
  };
  if (std::ranges::adjacent_find(counts, is_uneven) != counts.end()) return std::nullopt;
  const double origin_ms = host.origin_unix_ns ? static_cast<double>(*host.origin_unix_ns) / 1e6
                                               : start_unix_ms - ToMs(host.extent.begin);
  const auto mark = [&](const auto& count) {
    return StepMark{origin_ms + ToMs(count.first), count.second};
  };
  return StepMarks{host.name, mark(counts.front()), mark(counts.back()), per_step};
}

double SteppedMs(const HostSteps& steps) {
  Interval span = steps.Span();
  for (const Steps& other : steps.other_kinds) {
    if (other.list.empty()) continue;
    span = {std::min(span.begin, other.Span().begin), std::max(span.end, other.Span().end)};
  }
  return ToMs(span.length());
}

void ReadFindings(const Summary& summary, Reading& reading) {
  for (const Straggler& straggler : summary.stragglers) reading.stragglers.insert(straggler.host);
  if (summary.compile_ms >= kLeastCompileMs) reading.stall_kind = "compilation";
  const auto saving = std::ranges::find(summary.findings, "checkpoint", &Finding::kind);
  if (saving != summary.findings.end() && saving->cost_ms.value_or(0) * reading.lengths.size() >=
                                              std::max(kLeastCheckpointMs, summary.compile_ms))
    reading.stall_kind = saving->kind;
}

void ReadSteps(Window& window, std::span<const SpillVector<ProgressMark>> progress_by_file) {
  const Summary& summary = window.summary;
  const std::vector<HostSummary>& hosts = window.job.summaries;
  const auto host = std::ranges::find_if(hosts, [&](const HostSummary& each) {
    return each.steps.name == summary.step_name && !TimedSteps(each.steps).empty();
  });
  if (host == hosts.end() || !summary.period_ms) return;
  Reading& reading = window.reading;
  const std::vector<const Step*> steps = TimedSteps(host->steps);
  for (const Step* step : steps) reading.lengths.push_back(ToMs(step->window.length()));
  window.longest_step =
      steps[std::ranges::max_element(reading.lengths) - reading.lengths.begin()]->number;
  reading.step_ms = *summary.period_ms;
  reading.kind = summary.step_name;
  reading.is_inferred = summary.steps_inferred;
  if (summary.requests) {
    // The time from one request to the next tells of the clients, and not of the server.
    reading.serves = true;
    reading.step_ms = summary.requests->mean_ms;
    reading.lengths.assign(steps.size(), summary.requests->p50_ms);
    return;
  }
  reading.marks = MarksOf(*host, progress_by_file[window.job.files[host - hosts.begin()]],
                          reading.start_unix_ms);
  // Time whose events were dropped would look like a stall.
  if (const std::optional<Hang> end = DescribeEnd(hosts, window.job.clocks)) {
    reading.unstepped_ms = std::max(0.0, reading.duration_ms - SteppedMs(host->steps));
    reading.tail_ms = ToMs(end->silence.end - end->silence.begin);
  }
  ReadFindings(summary, reading);
}

}  // namespace

absl::StatusOr<Window> TakeWindow(const CapturePlan& plan, const std::function<bool()>& stopped) {
  Window window;
  std::mutex mutex;
  const TraceSink hold = [&](std::string name, const ByteSource& trace) -> absl::Status {
    auto bytes = std::make_shared<SpillString>(trace.size(), '\0');
    FP_RETURN_IF_ERROR(trace.ReadAt(0, *bytes));
    const std::lock_guard lock(mutex);
    window.files[std::move(name)] = std::move(bytes);
    return absl::OkStatus();
  };
  SilentObserver observer(stopped);
  const double asked_unix_ms = static_cast<double>(UnixNowNs()) / 1e6;
  FP_ASSIGN_OR_RETURN(const CaptureOutcome outcome, CaptureForWatcher(plan, hold, observer));
  if (outcome.interrupted) return absl::CancelledError("interrupted");

  using Milliseconds = std::chrono::duration<double, std::milli>;
  Reading& reading = window.reading;
  reading.start_unix_ms =
      outcome.start ? Milliseconds(outcome.start->time_since_epoch()).count() : asked_unix_ms;
  reading.duration_ms = Milliseconds(plan.duration).count();
  for (const HostOutcome& host : outcome.hosts) {
    reading.gave_way |= host.ended_early;
    if (host.wrote_its_trace) window.profiler = Profiler::kWritesFiles;
    if (!host.ranks.empty()) window.profiler = Profiler::kKineto;
    if (host.ranks.empty()) NoteOutcome(host.name, host.Problem(), reading);
    for (const RankOutcome& rank : host.ranks) NoteOutcome(rank.name, rank.problem, reading);
  }
  if (reading.gave_way) {
    window.files.clear();
  } else {
    Analyse(window);
  }
  return window;
}

void Analyse(Window& window) {
  const auto began = std::chrono::steady_clock::now();
  const Session session = Session::FromHeldFiles(window.files);
  std::vector<SpillVector<ProgressMark>> progress(window.files.size());
  std::mutex mutex;
  const auto visit = [&](size_t file, HostReader& reader) {
    const HostModel& model = *reader.model();
    progress[file] = model.importer->ReadProgress(model);
    if (std::optional<BlockedCall> call = model.importer->FindBlockedCall(model)) {
      const std::lock_guard lock(mutex);
      window.blocked[reader.host().host] = *std::move(call);
    }
    return absl::OkStatus();
  };
  window.job = LoadJob(session.listed(), {.visit = visit});
  window.summary = SummariseSession(Job(window.job.summaries, window.job.clocks));

  Reading& reading = window.reading;
  for (const Problem& problem : window.job.problems) {
    if (problem.severity != Problem::Severity::kError) continue;
    reading.missing.push_back({problem.file, absl::DataLossError(problem.message)});
  }
  for (const HostSummary& host : window.job.summaries)
    reading.events = std::max(reading.events, host.events);
  for (const auto& [name, bytes] : window.files)
    reading.bytes = std::max<uint64_t>(reading.bytes, bytes->size());
  ReadSteps(window, progress);
  window.analysis_ms =
      std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - began).count();
}

}  // namespace fleetprof::watch

#include "watch/schedule.h"

#include <algorithm>

#include "model/numbers.h"
#include "watch/latest.h"

namespace fleetprof::watch {
namespace {

// Two are cut by the window's ends.
constexpr double kStepsInWindow = 6;
// Plain PyTorch takes no longer one.
constexpr double kLongestWindowMs = 300'000;
// While no step has been seen, the window doubles up to this length or this size for a host.
constexpr double kLongestSearchMs = 64'000;
constexpr double kLongestSearchOfIdleMs = 16'000;
constexpr uint64_t kLargestSearchBytes = 128 << 20;
constexpr int kWindowsBetweenSearches = 30;
// Time for the other profiler to take all hosts.
constexpr double kGiveWayMs = 5000;
constexpr double kLeastPauseIfUnreachableMs = 1000;
// Where steps are not counted. It is about what an event costs JAX and PyTorch on CPU.
constexpr double kMsPerEvent = 0.005;
// The cost is a measurement, so it is held a little under its limit.
constexpr double kBudgetUsed = 0.9;
constexpr int kWindowsBetweenPairs = 30;
constexpr size_t kMostMeasurements = 9;

// Noise can make a cost seem less than nothing.
double TypicalCost(const std::vector<double>& measured) {
  return measured.empty() ? 0 : std::max(Median(measured), 0.0);
}

}  // namespace

double Schedule::WindowMs(const Memory& memory) const {
  double step_ms = 0;
  for (const auto& [kind, usual] : memory.usual) step_ms = std::max(step_ms, usual.step_ms());
  return std::max<double>(pacing_.window.count(),
                          std::min(kStepsInWindow * step_ms, kLongestWindowMs));
}

// The gap between two windows in a row shows what stopping and starting the profiler costs. A long
// gap shows the job's pace with no profiler.
void Schedule::Measure(const Reading& reading, const Verdict& verdict) {
  if (!verdict.is_learnt || !verdict.gap) return;
  const Gap& gap = *verdict.gap;
  if (followed_at_once_) {
    KeepLatest(restarts_ms_, gap.lost_ms, kMostMeasurements);
  } else if (gap.ms > 2 * reading.duration_ms) {
    const double unprofiled_step_ms = (gap.ms - TypicalCost(restarts_ms_)) / gap.steps;
    KeepLatest(slowdowns_, 1 - unprofiled_step_ms / reading.step_ms, kMostMeasurements);
  }
}

double Schedule::CostMs(const Reading& reading) const {
  if (reading.gave_way || reading.answered.empty()) return 0;
  const double inside_ms =
      slowdowns_.empty()
          ? std::min(kMsPerEvent * static_cast<double>(reading.events), reading.duration_ms)
          : TypicalCost(slowdowns_) * reading.duration_ms;
  return inside_ms + TypicalCost(restarts_ms_);
}

// The next window's length, if a longer one may find the steps that this one did not.
std::optional<double> Schedule::SearchForSteps(const Reading& reading, const Memory& memory) {
  if (reading.HasSteps()) windows_without_steps_ = 0;
  const auto runs_ops = [](const OpenAlert& alert) {
    return alert.trouble == Trouble::kHang && alert.kind != "hang";
  };
  const bool is_wanted = memory.usual.empty() || std::ranges::any_of(memory.open, runs_ops);
  if (reading.HasSteps() || reading.answered.empty() || reading.gave_way || !is_wanted) return {};
  const bool may_grow =
      reading.bytes < kLargestSearchBytes &&
      reading.duration_ms < (reading.events > 0 ? kLongestSearchMs : kLongestSearchOfIdleMs);
  if (windows_without_steps_ == 0 && may_grow) return 2 * reading.duration_ms;
  windows_without_steps_ = (windows_without_steps_ + 1) % kWindowsBetweenSearches;
  return {};
}

NextWindow Schedule::After(const Reading& reading, const Verdict& verdict, const Memory& memory,
                           double now_unix_ms) {
  Measure(reading, verdict);
  const double cost_ms = CostMs(reading);
  spent_ms_ += cost_ms;
  if (!first_unix_ms_) first_unix_ms_ = reading.start_unix_ms;

  NextWindow next{reading.start_unix_ms + static_cast<double>(pacing_.every.count()),
                  WindowMs(memory)};
  // A job that has become slow needs longer windows too.
  if (reading.HasSteps()) {
    next.duration_ms = std::max(
        next.duration_ms, std::min(kStepsInWindow * Median(reading.lengths), kLongestWindowMs));
  }
  backs_off_ = false;
  if (pacing_.max_cost) {
    // Windows that cannot wait are paid for by the next that can.
    paid_until_unix_ms_ = std::max(paid_until_unix_ms_, reading.start_unix_ms) +
                          cost_ms / (kBudgetUsed * *pacing_.max_cost);
    backs_off_ = paid_until_unix_ms_ > next.start_unix_ms;
    next.start_unix_ms = std::max(next.start_unix_ms, paid_until_unix_ms_);
  }
  const bool wants_pair = pacing_.max_cost && verdict.is_learnt && reading.marks &&
                          windows_since_pair_++ % kWindowsBetweenPairs == 0;
  const std::optional<double> search_ms = SearchForSteps(reading, memory);
  if (verdict.confirm_ms || search_ms || wants_pair) {
    next = {now_unix_ms,
            std::max({next.duration_ms, verdict.confirm_ms.value_or(0), search_ms.value_or(0)})};
    backs_off_ = false;
  }
  if (reading.gave_way) next.start_unix_ms = now_unix_ms + kGiveWayMs;
  const double pause_ms = verdict.state == State::kUnreachable ? kLeastPauseIfUnreachableMs : 0;
  next.start_unix_ms = std::max(next.start_unix_ms, now_unix_ms + pause_ms);
  followed_at_once_ = next.start_unix_ms == now_unix_ms;

  const double watched_ms = next.start_unix_ms - *first_unix_ms_;
  if (spent_ms_ > 0 || IsCostMeasured()) cost_ = std::min(spent_ms_ / watched_ms, 1.0);
  return next;
}

}  // namespace fleetprof::watch

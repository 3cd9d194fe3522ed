// When the next window opens and how long it is, and what watching costs the job.
#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "watch/judge.h"

namespace fleetprof::watch {

struct Pacing {
  std::chrono::milliseconds window{2000};  // The shortest.
  std::chrono::milliseconds every = std::chrono::minutes(1);
  // The share of the job's time that watching may take. With none, `every` always holds.
  std::optional<double> max_cost;
};

struct NextWindow {
  double start_unix_ms = 0;
  double duration_ms = 0;
};

class Schedule {
 public:
  explicit Schedule(Pacing pacing) : pacing_(pacing) {}

  // For the first window of a run.
  double WindowMs(const Memory& memory) const;
  NextWindow After(const Reading& reading, const Verdict& verdict, const Memory& memory,
                   double now_unix_ms);

  // The share of the job's time that the windows have taken, up to the start of the next.
  std::optional<double> cost() const { return cost_; }
  // Whether that is from the job's own step counts. If not, it is from the number of events.
  bool IsCostMeasured() const { return !restarts_ms_.empty() && !slowdowns_.empty(); }
  // The last window was followed by a longer wait than `every`, to stay within `max_cost`.
  bool backs_off() const { return backs_off_; }

 private:
  void Measure(const Reading& reading, const Verdict& verdict);
  double CostMs(const Reading& reading) const;
  std::optional<double> SearchForSteps(const Reading& reading, const Memory& memory);

  const Pacing pacing_;
  // What the job loses as the profiler stops and starts, and its share of a window.
  std::vector<double> restarts_ms_;
  std::vector<double> slowdowns_;
  bool followed_at_once_ = false;
  int windows_since_pair_ = 0;
  int windows_without_steps_ = 0;
  std::optional<double> first_unix_ms_;
  double spent_ms_ = 0;
  double paid_until_unix_ms_ = 0;
  std::optional<double> cost_;
  bool backs_off_ = false;
};

}  // namespace fleetprof::watch

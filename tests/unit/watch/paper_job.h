// A job on paper, whose windows go through a judge and a schedule.
#pragma once

#include <vector>

#include "model/numbers.h"
#include "watch/schedule.h"

namespace fleetprof::watch::test {

class PaperJob {
 public:
  explicit PaperJob(Pacing pacing = {}, Memory memory = {})
      : judge(std::move(memory)), schedule(pacing), next{1e12, schedule.WindowMs(judge.memory())} {}

  // The next window, in which each step takes `step_ms`, as did those since the last.
  Reading Steady(double step_ms) {
    Reading reading = Empty();
    count_ += (reading.start_unix_ms - counted_to_ms_ - std::exchange(lost_ms, 0)) / step_ms;
    const auto steps = static_cast<size_t>(reading.duration_ms / (step_ms * profiled_factor)) - 1;
    reading.lengths.assign(steps, reading.step_ms = step_ms * profiled_factor);
    reading.kind = "train";
    reading.events = 100;
    reading.marks = {"a", {reading.start_unix_ms, count_}, {}};
    counted_to_ms_ = reading.start_unix_ms + static_cast<double>(steps) * reading.step_ms;
    reading.marks->last = {counted_to_ms_, count_ += static_cast<double>(steps)};
    return reading;
  }

  Reading WithLongStep(double step_ms, double long_ms, std::string kind = "") {
    Reading reading = Steady(step_ms);
    reading.lengths[1] = long_ms;
    reading.step_ms = Mean(reading.lengths);
    reading.stall_kind = std::move(kind);
    return reading;
  }

  Reading Empty() const {
    return {.start_unix_ms = next.start_unix_ms,
            .duration_ms = next.duration_ms,
            .answered = {"a", "b"}};
  }

  Verdict Take(const Reading& reading) {
    Verdict verdict = judge.Take(reading);
    if (verdict.onset) {
      alerts.push_back(verdict.onset->trouble);
      const std::set<std::string>& hosts =
          verdict.onset->hosts.empty() ? reading.stragglers : verdict.onset->hosts;
      judge.Name(reading.HasSteps() ? reading.stall_kind : "hang", {hosts.begin(), hosts.end()});
    }
    recoveries += verdict.recovered.size();
    next =
        schedule.After(reading, verdict, judge.memory(), reading.end_unix_ms() + restart_ms + 10);
    lost_ms += restart_ms;
    return verdict;
  }

  void Run(int windows, double step_ms) {
    for (int i = 0; i < windows; ++i) Take(Steady(step_ms));
  }
  void Restart() { count_ = -1e6; }

  Judge judge;
  Schedule schedule;
  NextWindow next;
  double lost_ms = 0;  // Before the next window.
  double restart_ms = 0;
  double profiled_factor = 1;
  std::vector<Trouble> alerts;
  size_t recoveries = 0;

 private:
  double count_ = 0;
  double counted_to_ms_ = 1e12;
};

}  // namespace fleetprof::watch::test

// What a watcher says of one window. The JSON's keys are public.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/job/summary.h"
#include "session/json.h"
#include "watch/judge.h"

namespace fleetprof::watch {

struct Record {
  int64_t window = 0;
  State state = State::kHealthy;
  Reading reading;
  std::optional<double> usual_ms;
  std::optional<MeanBreakdown> breakdown;
  std::optional<Finding> alert;
  std::vector<Recovery> recovered;
  std::vector<OpenAlert> open;
  std::optional<Location> session;  // If this window was kept.
  std::optional<Location> baseline;
  std::optional<double> cost;
  bool cost_is_measured = false;
  double analysis_ms = 0;
  double next_in_ms = 0;
  uint64_t kept_bytes = 0;
  std::vector<std::string> notes;  // Sentences.

  std::optional<double> step_ms() const {
    return reading.HasSteps() ? std::optional(reading.step_ms) : std::nullopt;
  }
  int64_t unix_ns() const { return static_cast<int64_t>(reading.start_unix_ms * 1e6); }
};

// A line of `--json`, and of the history.
Json RecordJson(const Record& record);

// What --on-alert and --on-recovery are given: the alert or the recovery, and where it belongs.
Json AlertJson(const Record& record);
Json RecoveryJson(const Record& record, const Recovery& recovery);

}  // namespace fleetprof::watch

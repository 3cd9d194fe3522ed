// One window, boiled down to the figures by which it is judged. Times are milliseconds.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/status.h"

namespace fleetprof::watch {

struct MissingHost {
  std::string host;
  absl::Status problem;  // FailureOf classifies it.
};

// The start of a step, by a count that goes on between windows.
struct StepMark {
  double unix_ms = 0;  // By the host's clock.
  double count = 0;
};

// The first and the last step of one host.
struct StepMarks {
  std::string host;
  StepMark first;
  StepMark last;
  double count_per_step = 1;
};

struct Reading {
  double start_unix_ms = 0;
  double duration_ms = 0;
  bool gave_way = false;  // Another profiler had a host, or asked for it.
  // Hosts, or under `fleetprof run` their ranks. One with an empty trace has answered.
  std::set<std::string> answered;
  std::vector<MissingHost> missing;
  // Of the host that has the most.
  uint64_t events = 0;
  uint64_t bytes = 0;

  // All that follows needs a whole step.
  std::vector<double> lengths;  // From each step's start to the next one's, on one host, in order.
  double step_ms = 0;           // The mean, as the report has it.
  std::string kind;             // The steps' name.
  bool is_inferred = false;
  bool serves = false;  // Its steps are requests, between which a server may rest.
  std::optional<StepMarks> marks;
  double unstepped_ms = 0;  // Before the first step and after the last.
  double tail_ms = 0;       // At the end, in which nothing began.
  std::set<std::string> stragglers;
  // "checkpoint" or "compilation", if the window holds enough of one to matter.
  std::string stall_kind;

  bool HasSteps() const { return !lengths.empty(); }
  // For longer than its steps explain. It needs a whole step.
  bool EndsInSilence() const { return tail_ms > 2 * std::ranges::max(lengths); }
  double end_unix_ms() const { return start_unix_ms + duration_ms; }
};

// What the job did between the last step of one window and the first of a later one.
struct Gap {
  double ms = 0;
  double steps = 0;
  double lost_ms = 0;  // Against the pace of the slower window.
};

// Nothing unless both count the same steps on the same host, and the job has not started again.
std::optional<Gap> GapBetween(const Reading& before, const Reading& after);

// Whether the count of steps went back.
bool HasRestarted(const Reading& before, const Reading& after);

}  // namespace fleetprof::watch

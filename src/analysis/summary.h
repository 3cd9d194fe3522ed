// A session at a glance, from its hosts' summaries alone.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "analysis/stragglers.h"

namespace fleetprof {

// A breakdown that is a mean over steps or, where there are none, covers the whole capture.
struct MeanBreakdown {
  Breakdown times;
  bool per_step;
};

// Times are means per step in milliseconds.
struct HostRow {
  std::string name;
  uint64_t events = 0;
  size_t devices = 0;
  std::optional<int64_t> start_unix_ns;
  HostClock clock;
  size_t steps = 0;
  std::optional<double> step_ms;
  std::optional<double> period_ms;
  std::optional<MeanBreakdown> breakdown;
  std::optional<double> collective_ms;
  std::optional<double> collective_wait_ms;
};

struct TopOp {
  OpId id;
  OpTime time;
  double share;  // Of all ops' self time.
};

struct NotMeasured {
  std::string figure;
  std::string reason;
};

struct Summary {
  uint64_t events = 0;
  std::optional<double> duration_ms;

  size_t step_count = 0;
  std::string step_name;
  bool steps_inferred = false;
  std::optional<double> step_ms;
  std::optional<double> period_ms;
  std::optional<MeanBreakdown> breakdown;

  std::vector<HostRow> hosts;
  // Whether there was enough to look for stragglers, so that finding none means something.
  bool hosts_judged = false;
  std::vector<Straggler> stragglers;
  std::vector<TopOp> top_ops;
  std::vector<NotMeasured> not_measured;
};

// Where steps are numbered, only those that all hosts recorded are counted.
Summary SummariseSession(std::span<const HostSummary> hosts, StepRange range = {});

}  // namespace fleetprof

// A session at a glance, from its hosts' summaries alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/job/job.h"

namespace fleetprof {

// A breakdown that is a mean over steps or, where there are none, covers the whole capture.
struct MeanBreakdown {
  Breakdown times;
  bool per_step;
};

// Times are means per step in milliseconds.
struct HostRow {
  std::string name;
  std::optional<int64_t> rank;
  uint64_t events = 0;
  size_t devices = 0;
  std::vector<std::string> unused_devices;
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
  Op id;  // All the ops of one name in programs of one name.
  OpTime time;
  double share;  // Of all ops' self time.
};

// Times are means over the whole steps.
struct StepKind {
  std::string name;
  size_t count = 0;
  double mean_ms = 0;
  std::optional<double> period_ms;
};

StepKind SummariseKind(const Steps& steps, StepRange range = {});

struct NotMeasured {
  std::string figure;
  std::string reason;
};

// Something to fix.
struct Finding {
  std::string kind;
  std::string text;
  // What a step would gain at most; with no steps, the capture.
  double cost_ms;
  double share = 0;   // Of the step or the capture.
  std::string table;  // The one that shows it.
  std::string host;   // Empty if it is not about one.
  std::optional<Moment> example;
};

struct Summary {
  uint64_t events = 0;
  bool partial = false;  // Some host dropped events.
  std::optional<double> duration_ms;

  size_t step_count = 0;
  size_t cut_steps = 0;  // Left out of the means; the most on any host.
  std::string step_name;
  bool steps_inferred = false;
  std::optional<double> step_ms;
  std::optional<double> period_ms;
  std::optional<MeanBreakdown> breakdown;
  std::vector<StepKind> other_kinds;  // As the first host with steps has them.
  std::vector<HostRow> hosts;
  // Whether there was enough to look for stragglers, so that finding none means something.
  bool hosts_judged = false;
  bool devices_judged = false;
  WorldSize world;
  std::vector<Straggler> stragglers;
  std::optional<MovingLateness> moving_lateness;
  std::optional<Latency> requests;
  // In the whole capture, on the host that compiles longest.
  double compile_ms = 0;
  std::vector<Finding> findings;  // The costliest first.
  std::vector<TopOp> top_ops;
  std::vector<NotMeasured> not_measured;

  // From one step's start to the next, where that is known.
  std::optional<double> StepLength() const { return period_ms ? period_ms : step_ms; }
};

// Only the whole steps that all hosts recorded are counted. It has no findings and no gaps yet.
Summary SummariseJob(const Job& job);

}  // namespace fleetprof

// A session at a glance, from its hosts' summaries alone.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/job/causes.h"
#include "analysis/job/hardware.h"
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

// With fewer steps than this, noise cannot be told from a difference.
inline constexpr size_t kFewestStepsToJudge = 3;

// A host that is slower than others of its role in most steps, at a cost to the job.
struct Straggler {
  std::string host;
  std::vector<std::string> devices;  // Empty if the host is late as a whole.
  // What a step would gain from it being typical, once any other stragglers are.
  double lost_ms;
  double late_share;  // Of the steps.
  std::optional<Cause> cause;
  std::vector<Cause> differences;
  Moment example;  // A step in which it is as late as usual.
};

// Something to fix.
struct Finding {
  std::string kind;
  std::string text;
  // What a step would gain; with no steps, the capture. A failure has neither.
  std::optional<double> cost_ms;
  std::optional<double> share;     // Of the step or the capture.
  std::string table;               // The one that shows it.
  std::vector<std::string> hosts;  // The one that it is most about comes first.
  std::optional<Moment> example;
  std::string cause;               // Empty if no span or op covers it.
  std::vector<std::string> fixes;  // As `whatif` takes them.

  std::string host() const { return hosts.empty() ? "" : hosts.front(); }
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
  // Only if some of the steps were asked for: how long they take, where they differ most from the
  // rest.
  struct ChosenSteps {
    StepRange range;
    std::string host;
    double step_ms;
    double typical_ms;
    bool is_explained;  // They are slower, and the findings say why.
  };
  std::optional<ChosenSteps> chosen;
  std::optional<Latency> requests;
  // In the whole capture, on the host that compiles longest.
  double compile_ms = 0;
  std::vector<Finding> findings;  // The costliest first.
  std::vector<TopOp> top_ops;
  std::vector<LikeOps> top_op_groups;
  double op_ms = 0;  // The self time of all ops, which those are shares of.
  Hardware hardware;
  std::vector<NotMeasured> not_measured;

  // From one step's start to the next, where that is known.
  // A lone step has no period, and its marker may also hold the wait for the work before it.
  std::optional<double> StepLength() const {
    if (period_ms) return period_ms;
    return breakdown && breakdown->per_step ? breakdown->times.Total() : step_ms;
  }
};

// Only the whole steps that all hosts recorded are counted. It has no stragglers, findings or gaps
// yet.
Summary SummariseJob(const Job& job);

}  // namespace fleetprof

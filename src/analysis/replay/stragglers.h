// Finds the hosts that are slower than their peers, and what they are slower at.
#pragma once

#include <vector>
#include "analysis/job/summary.h"
#include "analysis/replay/advice.h"
#include "analysis/replay/what_if.h"

namespace fleetprof {

// It works longer than others of its role, by more than chance allows. Whether that costs the job
// anything is for a replay to say.
struct SlowHost {
  size_t host;
  std::vector<uint32_t> lanes;  // The slow ones; the slowest first.
  bool is_occasional;
  bool is_beyond_doubt;  // Even allowing for how few steps there are.
  double excess_ms;      // A step.
  size_t steps_late;
  size_t steps;
  Moment example;
};

// The slowest first.
std::vector<SlowHost> FindSlowHosts(const JobGraph& graph, const Peers& peers);

// What it works longer on. `savings` must make it typical.
NamedUse CauseOf(const SlowHost& slow, const WhatIf& what_if, const Namer& namer,
                 const Savings& savings);

Straggler DescribeStraggler(const SlowHost& slow, const WhatIf& what_if, const NamedUse& cause,
                            double lost_ms);

}  // namespace fleetprof

// Every host's steps on one axis, from the summaries alone.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "analysis/job/job.h"

namespace fleetprof {

// One step of the job. Times are means over its hosts, in milliseconds.
struct JobStep {
  int64_t number;
  Moment moment;
  double period_ms = 0;            // With no period, the length of its own marker or work.
  std::optional<Breakdown> times;  // They add up to the period.
  // The part of the exposed collectives that is spent waiting for a later host.
  std::optional<double> waiting_ms;
  bool counted = true;  // Whole, and recorded by every host.
  bool has_period = true;
};

// One host's share in a step. There may be millions, hence floats, with NaN for "not measured".
struct HostStep {
  int64_t number;  // The job's.
  double start_ms;
  float length_ms;  // Of its window.
  float period_ms;
  float wait_ms;
  float late_ms;  // How much less it waits than the median of the others; at least 0.
  std::array<float, kBreakdownParts.size()> part_ms;
};

struct StepGrid {
  std::vector<JobStep> steps;  // By rising number.
  // Beside the job's hosts: their whole steps, by rising number.
  std::vector<std::vector<HostStep>> hosts;

  size_t MemoryBytes() const;
};

// Steps that the job does not number take the numbers of one host, and are lined up by time.
StepGrid MakeStepGrid(const Job& job);

}  // namespace fleetprof

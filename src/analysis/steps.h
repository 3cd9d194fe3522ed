// Where a host's steps begin and end.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/intervals.h"
#include "analysis/labels.h"

namespace fleetprof {

struct Step {
  // From this step's start to the next one's, so that work between two markers has a step. The
  // last step gets its marker and the mean gap between markers.
  Interval window;
  Picos marker_length;
  int64_t number;  // The job's own if the steps are numbered, else a count from 0.
  bool has_successor = false;
};

// Of step numbers, both included.
struct StepRange {
  int64_t first = INT64_MIN;
  int64_t last = INT64_MAX;

  bool Holds(const Step& step) const { return step.number >= first && step.number <= last; }
};

struct Steps {
  std::vector<Step> list;  // In order; windows do not overlap.
  std::string name;
  // The numbers rise and mean the same on every host.
  bool numbered = false;
  // They are runs of a repeated program, because the trace has no markers.
  bool inferred = false;
  bool marked_on_host = false;

  // From the beginning of the range's first step to the end of its last; empty with no steps.
  Interval Span(StepRange range = {}) const;

  // The step whose window holds `time`.
  std::optional<size_t> At(Picos time) const;
};

// Takes the first of these that exists: a TPU's Steps line, markers on the host, a GPU's stored
// Steps line, the runs of the program that takes the most time.
Steps FindSteps(const Trace& trace, const Labels& labels);

// The steps of the device's own Steps line; none if it has no such line.
Steps StepsOfDevice(const Trace& trace, const Plane& device);

}  // namespace fleetprof

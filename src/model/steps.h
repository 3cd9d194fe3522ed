// Where a host's steps begin and end.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/intervals.h"
#include "model/labels.h"

namespace fleetprof {

struct Step {
  // From this step's start to the next one's, so that work between two markers has a step. The
  // last step gets its marker and the mean gap between markers.
  Interval window;
  Picos marker_length;  // Of the longest: the host's, or a device's.
  int64_t number;       // The job's own if the steps are numbered, else a count from 0.
  bool has_successor = false;
  // The capture holds only a part of it. Such steps lie at the ends of the list.
  bool cut = false;
  // From its first event on an accelerator to its last, where those can be told.
  std::optional<Picos> device_length;
};

// Of step numbers, both included.
struct StepRange {
  int64_t first = INT64_MIN;
  int64_t last = INT64_MAX;

  bool Holds(const Step& step) const { return step.number >= first && step.number <= last; }
  bool IsUnbounded() const { return first == INT64_MIN && last == INT64_MAX; }
  StepRange Within(StepRange other) const {
    return {std::max(first, other.first), std::min(last, other.last)};
  }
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

  // The numbers of the steps that are not cut.
  StepRange Whole() const;

  // The step whose window holds `time`.
  std::optional<size_t> At(Picos time) const;
};

// A host's steps, at the times when their work is done.
struct HostSteps : Steps {
  // The same steps on planes that meet them at other times: the host's threads, which launch them
  // early, or a device with markers of its own.
  std::map<size_t, Steps> by_plane;

  const Steps& On(size_t plane) const {
    const auto own = by_plane.find(plane);
    return own == by_plane.end() ? *this : own->second;
  }
};

// Takes the first of these that exists: a TPU's Steps line, markers on the host, a GPU's stored
// Steps line, the runs of the program that takes the most time. If the links from a TPU's work to
// its launches cannot be read, the steps do without them and `unlinked` says why.
HostSteps FindSteps(const Trace& trace, const Labels& labels, absl::Status& unlinked);

// FindSteps finds no more than this. Unlike it, this keeps no list for each plane.
size_t MostSteps(const Trace& trace, const Labels& labels);

}  // namespace fleetprof

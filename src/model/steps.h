// Where a host's steps begin and end.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "model/intervals.h"
#include "model/label.h"

namespace fleetprof {

struct Step {
  // From this step's start to the next one's, so that work between two markers has a step. With no
  // period, it ends with the step's own marker or work.
  Interval window;
  Picos marker_length;  // Of the longest: the host's, or a device's.
  int64_t number;       // As the file states it, or else a count from 0.
  // Another step follows, of any kind, so the window's length is measured.
  bool has_period = false;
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

// Steps of one kind.
struct Steps {
  // In order. Windows do not overlap, and steps of other kinds lie in the holes between them.
  std::vector<Step> list;
  std::string name;
  // The numbers mean the same on every host.
  bool numbered = false;
  // They are the repeats of a program or a span, because the trace has no markers.
  bool inferred = false;

  // From the beginning of the range's first step to the end of its last; empty with no steps.
  Interval Span(StepRange range = {}) const;
  // That span without its holes.
  Windows WindowsOf(StepRange range) const;
  // The numbers of the steps that are not cut.
  StepRange Whole() const;
  // Those that means of time are taken over: the whole ones that have a period, if any has.
  StepRange Measured() const;
  size_t Count(StepRange range) const;
  // The step whose window holds `time`.
  std::optional<size_t> At(Picos time) const;
};

// The steps of a host's main kind, at the times when their work is done.
struct HostSteps : Steps {
  // The same steps on planes that meet them at other times: a device with markers of its own, and
  // the host's threads, which launch them early.
  std::map<size_t, Steps> by_device;
  std::map<size_t, Steps> by_host_plane;
  // Such as evaluation between the steps of training.
  std::vector<Steps> other_kinds;

  // For the plane's ops. A CPU's run on the host's threads, long after those have launched them.
  const Steps& OfWork(size_t plane) const;
  // For the plane's other events.
  const Steps& On(size_t plane) const;
  const Steps& Of(size_t plane, const Label& label) const {
    return label.is_op ? OfWork(plane) : On(plane);
  }
};

}  // namespace fleetprof

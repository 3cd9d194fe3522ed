// The self time of each type of event on one track.
#pragma once

#include "analysis/host/self_time.h"
#include "model/tracks.h"

namespace fleetprof {

struct TypeTime {
  // Time is taken only from an enclosing event of the same family. So an op keeps the time of the
  // runtime's spans inside it, and an annotation keeps that of the Python functions it calls.
  enum Family : uint8_t { kOps, kSpans, kPythonFunctions, kIgnored };

  uint32_t type;
  Family family;
  uint64_t count = 0;
  uint64_t count_in_steps = 0;
  // Doubles, since overlapping events can add up to more than 2^63 picoseconds.
  double self = 0;
  double self_in_steps = 0;
  std::vector<double> slices;  // Of `self_in_steps`, if they were asked for.

  bool IsOp() const { return family == kOps; }
};

// `overruns` are the whole trace's. `edges`, if given, rise from the beginning of the steps to
// their end, and cut them into slices.
std::vector<TypeTime> MeterTrack(const Trace& trace, const LabelledTrack& labelled,
                                 std::span<const Overrun> overruns, Interval steps,
                                 std::span<const Picos> edges = {});

// Nothing for a step's marker, a collective, or what takes no time in the steps.
std::optional<Contributor> ContributorOf(const LabelledTrack& labelled, const TypeTime& time);

}  // namespace fleetprof

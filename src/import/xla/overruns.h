// On CPU, an op that hands its work to a pool of threads returns at once. A mark named "end: OP"
// on one of those threads tells when it was done.
#pragma once

#include <vector>

#include "model/intervals.h"
#include "model/labels.h"

namespace fleetprof {

// An op's work after the end of its event.
struct Overrun {
  size_t plane;
  size_t track;
  size_t event;
  Interval span;
};

// In order of their starts. It reads nothing from the file, so where several devices run one op at
// once, the first to start is taken to be the first to finish.
std::vector<Overrun> FindOverruns(const Trace& trace, const Labels& labels);

}  // namespace fleetprof

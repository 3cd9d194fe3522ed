#include "analysis/tables/definition.h"

namespace fleetprof {

const Steps& HostTrace::StepsOn(size_t plane) const { return summary.steps.On(plane); }

Interval HostTrace::WindowOf(size_t plane) const {
  return steps ? StepsOn(plane).Span(*steps) : Interval{-kMaxPicos, kMaxPicos};
}

}  // namespace fleetprof

#include "analysis/tables/definition.h"

namespace fleetprof {

const Steps& HostTrace::StepsOn(size_t plane, size_t) const { return summary.steps.On(plane); }

Interval HostTrace::WindowOf(size_t plane, size_t track) const {
  return steps ? StepsOn(plane, track).Span(*steps) : Interval{-kMaxPicos, kMaxPicos};
}

}  // namespace fleetprof

#include "present/tables/definition.h"

namespace fleetprof {

const Steps& HostView::StepsOn(size_t plane) const { return summary.steps.On(plane); }

Interval HostView::WindowOf(size_t plane) const {
  return steps ? StepsOn(plane).Span(*steps) : Interval{-kMaxPicos, kMaxPicos};
}

}  // namespace fleetprof

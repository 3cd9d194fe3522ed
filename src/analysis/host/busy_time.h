#pragma once

#include <vector>

#include "base/spill.h"
#include "model/host_model.h"
#include "model/intervals.h"

namespace fleetprof {

// When each unit computes, to tell how much of something else that hides.
class BusyTime {
 public:
  explicit BusyTime(const HostModel& model);

  Picos Within(int32_t unit, Interval span) const;

 private:
  struct Stretch {
    Interval span;
    Picos busy_before;
  };

  Picos Until(int32_t unit, Picos time) const;

  std::vector<SpillVector<Stretch>> by_unit_;
};

}  // namespace fleetprof

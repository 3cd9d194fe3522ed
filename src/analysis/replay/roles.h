// Who may be compared with whom.
#pragma once

#include <vector>
#include "analysis/job/job.h"

namespace fleetprof {

// Devices of one role are meant to do the same work.
struct Role {
  size_t domain;         // Equal for devices that wait for each other, directly or through others.
  size_t stage = 0;      // Its place among the devices that send to each other, as in a pipeline.
  size_t stages = 1;     // Their number.
  uint64_t program = 0;  // Equal for devices that call the same kinds of collective in each step.

  auto operator<=>(const Role&) const = default;
};

// By host and unit.
std::vector<std::vector<Role>> FindRoles(const Job& job);

}  // namespace fleetprof

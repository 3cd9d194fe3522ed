#pragma once

#include <string>
#include <vector>

#include "model/host_model.h"
#include "model/intervals.h"

namespace fleetprof {

// A stretch in which some thread traces, lowers or compiles.
struct Compilation {
  Interval span;
  std::string stage;     // The span that opens it.
  std::string function;  // The jitted function whose call it interrupts, if there is one.
};

// In order, and without overlap.
std::vector<Compilation> FindCompilations(const HostModel& model);

}  // namespace fleetprof

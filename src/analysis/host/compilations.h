#pragma once

#include <string>
#include <vector>

#include "model/importer.h"
#include "model/intervals.h"

namespace fleetprof {

// A stretch in which some thread traces, lowers or compiles.
struct Compilation {
  Interval span;
  std::string stage;     // The span that opens it.
  std::string function;  // The jitted function whose call it interrupts, if there is one.
  std::string change;    // As a Recompilation's, in the last stretch before the new form runs.
};

// In order, and without overlap.
std::vector<Compilation> FindCompilations(const HostModel& model, ProgramLibrary& programs);

}  // namespace fleetprof

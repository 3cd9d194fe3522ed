#pragma once

#include "analysis/host/host_summary.h"
#include "import/import_host.h"
#include "import/xla/program_library.h"
#include "support/read_trace.h"
#include "support/xspace_builder.h"

namespace fleetprof::test {

inline HostSummary SummaryOf(std::string name, const XSpaceBuilder& space) {
  ProgramLibrary programs;
  return Summarise(std::move(name), ImportXSpace(ReadTrace(space.Bytes()).value()).value(),
                   programs);
}

}  // namespace fleetprof::test

#pragma once

#include "analysis/host/host_summary.h"
#include "import/import_host.h"
#include "support/read_trace.h"
#include "support/xspace_builder.h"

namespace fleetprof::test {

inline HostSummary SummaryOf(std::string name, const XSpaceBuilder& space) {
  return Summarise(std::move(name), ImportXSpace(ReadTrace(space.Bytes()).value()).value());
}

}  // namespace fleetprof::test

#pragma once

#include "analysis/host/host_summary.h"
#include "support/read_trace.h"
#include "support/xspace_builder.h"

namespace fleetprof::test {

inline HostSummary SummaryOf(std::string name, const XSpaceBuilder& space) {
  const Trace trace = ReadTrace(space.Bytes()).value();
  return Summarise(std::move(name), trace, Labels(trace));
}

}  // namespace fleetprof::test

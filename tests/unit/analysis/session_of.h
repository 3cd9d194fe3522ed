// A session's summary, from hosts that a test has built.
#pragma once

#include <span>
#include <vector>

#include "analysis/job/summary.h"
#include "present/findings.h"
#include "support/summarise.h"

namespace fleetprof::test {

inline Summary SessionOf(std::span<const HostSummary> hosts) {
  const std::vector<HostClock> clocks = AlignClocks(hosts);
  return SummariseSession(Job(hosts, clocks));
}

inline Summary SessionOf(const XSpaceBuilder& space) {
  return SessionOf(std::vector{SummaryOf("host", space)});
}

}  // namespace fleetprof::test

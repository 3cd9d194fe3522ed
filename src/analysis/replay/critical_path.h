// The chain of work, across hosts, that sets the length of the steps.
#pragma once

#include <vector>
#include "analysis/replay/job_graph.h"

namespace fleetprof {

// Time that the chain spends on one use. Those of one stretch share its moment, since only their
// sums are kept.
struct PathPart {
  uint32_t host;
  uint32_t lane;  // Nothing for a collective beside other work.
  uint32_t use;
  Moment moment;
  double length;  // Picoseconds.
};

// The chain of work that ends the last of the host's `rows`, within those rows, latest first. At
// each node it follows the edge that was ready last.
SpillVector<PathPart> WalkBack(const JobGraph& graph, std::span<const JobGraph::Row> rows);

struct CriticalPath {
  SpillVector<PathPart> parts;  // In order.
  size_t rows;                  // The steps that it covers.
};

// One for each domain. It is walked back from the host that finishes last.
std::vector<CriticalPath> FindCriticalPaths(const JobGraph& graph);

}  // namespace fleetprof

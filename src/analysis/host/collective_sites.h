// What only the trace tells of a host's collectives: where they are called, and what hides them.
#pragma once

#include <map>
#include <string>
#include <vector>
#include "analysis/host/host_view.h"

namespace fleetprof {

// Picoseconds, summed over the calls of all units.
struct CallTimes {
  uint64_t calls = 0;
  double time = 0;
  double hidden = 0;  // The part during which the unit computes.

  void Add(const CallTimes& other) {
    calls += other.calls;
    time += other.time;
    hidden += other.hidden;
  }
};

// Where a collective is called from. Text that is not known is empty.
struct CollectiveSite {
  std::string layer;
  Pass pass = Pass::kOther;
  std::string shape;
  std::string source;

  auto operator<=>(const CollectiveSite&) const = default;
};

struct HostCollectives {
  struct Use {
    std::string mesh_axes;  // Empty if they are not known.
    // A compiled collective has one site, and PyTorch's as many as call it.
    std::map<CollectiveSite, CallTimes> sites;
  };

  std::vector<Windows> windows;  // By unit: the steps that were asked for.
  std::map<CollectiveId, Use> uses;
};

absl::StatusOr<HostCollectives> MeasureCollectives(const HostView& host);

}  // namespace fleetprof

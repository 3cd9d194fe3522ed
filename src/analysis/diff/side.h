// One session, boiled down to what a comparison needs.
#pragma once

#include <map>
#include <span>
#include <string>

#include "analysis/diff/host_costs.h"
#include "analysis/job/summary.h"

namespace fleetprof {

struct PartCost {
  std::string name;
  Estimate ms;
};

// Times are milliseconds for each step, or each request.
struct Side {
  enum class Basis { kNone, kSteps, kRequests };

  Summary summary;
  Basis basis = Basis::kNone;
  size_t units = 0;             // The devices that ran ops.
  std::vector<double> lengths;  // Of the steps or requests, in order of time.
  // They add up to the mean of `lengths`. Empty if the session has no ops.
  std::vector<PartCost> parts;
  // The two pieces of the part "collectives", where waiting was measured.
  std::vector<PartCost> collectives_split;
  std::map<OpSignature, OpCost> ops;      // For steps, on one device.
  std::map<LayerPart, LayerCost> layers;  // Likewise.
  std::map<Contributor, Estimate> spans;  // On one host.
};

// `costs` lie beside the job's hosts.
Side MakeSide(const Job& job, Summary summary, std::span<const HostCosts> costs);

}  // namespace fleetprof

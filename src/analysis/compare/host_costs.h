// What each op and span of one host costs a step or a request, and how much that varies.
#pragma once

#include <mutex>
#include <set>

#include "analysis/compare/noise.h"
#include "analysis/compare/op_matching.h"
#include "analysis/serving/requests.h"

namespace fleetprof {

struct OpCost {
  Estimate ms = kNever;
  double count = 0;
};

// Holds each op's text once for a whole session. Thread-safe.
class OpIdentities {
 public:
  const OpIdentity* Share(const OpIdentity& op);

 private:
  std::mutex mutex_;
  std::set<OpIdentity> all_;
};

// Self times in milliseconds: means over the host's whole steps, or over its requests if it serves.
struct HostCosts {
  std::vector<std::pair<const OpIdentity*, OpCost>> ops;  // Summed over its units.
  std::vector<std::pair<Suspect, Estimate>> spans;
  std::vector<ServedRequest> requests;  // Empty unless it serves.
};

// The result points into `identities`.
absl::StatusOr<HostCosts> MeasureCosts(const HostTrace& host, OpIdentities& identities);

}  // namespace fleetprof

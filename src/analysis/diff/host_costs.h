// What each op and span of one host costs a step or a request, and how much that varies.
#pragma once

#include <mutex>
#include <set>

#include "analysis/diff/noise.h"
#include "analysis/diff/op_matching.h"
#include "analysis/host/host_view.h"
#include "base/spill.h"

namespace fleetprof {

struct OpCost {
  Estimate ms = kNever;
  double count = 0;
};

// The ops of one layer and of none of its sublayers, in all passes.
struct LayerPart {
  std::string id;  // As a Layer's.
  bool communicates = false;

  auto operator<=>(const LayerPart&) const = default;
};

struct LayerCost {
  std::string path;
  Estimate ms = kNever;
};

// Holds each op's text once for a whole session. Thread-safe.
class OpSignatures {
 public:
  const OpSignature* Share(const OpSignature& op);

 private:
  std::mutex mutex_;
  std::set<OpSignature> all_;
};

// Self times in milliseconds: means over the host's measured steps, or over its requests if it
// serves.
struct HostCosts {
  std::vector<std::pair<const OpSignature*, OpCost>> ops;  // Summed over its units.
  std::vector<std::pair<LayerPart, LayerCost>> layers;     // Likewise.
  std::vector<std::pair<Contributor, Estimate>> spans;
  SpillVector<ServedRequest> requests;  // Empty unless it serves.
};

// The result points into `signatures`.
absl::StatusOr<HostCosts> MeasureCosts(const HostView& host, OpSignatures& signatures);

}  // namespace fleetprof

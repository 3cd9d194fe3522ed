// Measures one TensorCore or SparseCore. What its ops are is the caller's to say.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "import/xla/ops/plane_ops.h"

namespace fleetprof {

// Ties a SparseCore's module to the TensorCore op that started it: a number, and perhaps a core.
using OffloadId = std::pair<int64_t, std::optional<int64_t>>;

struct CoreLines {
  std::string_view ops;
  std::string_view modules;
  bool is_sparse_core;
};

// The plane's types that occur on the lines of that name, rising.
std::vector<uint32_t> TypesOnLine(const Plane& plane, std::string_view line);

// Visits the events of the lines of that name that have an offload's id.
absl::Status VisitOffloads(const Trace& trace, size_t plane, std::string_view line,
                           const std::function<void(const Track&, size_t event, OffloadId)>& visit);

class CoreMeter {
 public:
  // Gives an index into the ops for an event of a type. An aggregated one has no start.
  using OpOf = std::function<size_t(uint32_t type, std::optional<Picos> start)>;

  // `op_of` may add to `ops`, of which this reads only the facts.
  CoreMeter(const HostView& host, size_t plane, CoreLines lines, const std::vector<Op>& ops,
            OpOf op_of);

  absl::Status Measure();

  // After Measure: adds what the core did to those ops' totals.
  DeviceUse AddTo(std::vector<Op>& ops) const;

 private:
  struct Tally : OpTimes {
    bool works = false;
  };

  size_t TallyOf(uint32_t type, std::optional<Picos> start);
  absl::Status AddOps(size_t track);
  absl::Status AddAggregated(size_t track);
  absl::Status AddSpans(size_t track);
  void AddArguments(std::span<const ArgumentView> found, size_t op);

  const HostView& host_;
  const size_t plane_index_;
  const Plane& plane_;
  const CoreLines lines_;
  const std::vector<Op>& ops_;
  const OpOf op_of_;

  std::vector<Tally> tallies_;  // Beside the first of `ops_`.
  absl::flat_hash_map<size_t, OpTotals>
      recorded_;  // What some ops' events state beyond their time.
  Hull extent_;
  double busy_ = 0;
  // For the duty cycle, on the timeline's clock.
  Hull duty_extent_;
  double active_ = 0;
  Picos active_until_ = -kMaxPicos;
};

}  // namespace fleetprof

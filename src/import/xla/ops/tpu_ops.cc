#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <map>
#include <tuple>

#include "import/xla/ops/tpu_core.h"
#include "import/xla/ops/tpu_facts.h"
#include "present/tables/definition.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

constexpr CoreLines kTensorCore{"XLA Ops", "XLA Modules", false};
constexpr CoreLines kSparseCore{"Sparse Core Ops", "Sparse Core Modules", true};

using Offloads = std::map<OffloadId, OpKey>;

// The ops of a host's TensorCores. Each core's plane describes the same ones, so they are read
// once.
class TensorCores {
 public:
  TensorCores(const HostView& host, std::vector<size_t> planes)
      : host_(host), planes_(std::move(planes)), op_of_type_(planes_.size()) {}

  absl::Status Measure(std::vector<PlaneOps>& out) {
    std::vector<Op>& ops = out[planes_[0]].ops;
    FP_RETURN_IF_ERROR(Describe(ops));
    std::vector<CoreMeter> meters;
    meters.reserve(planes_.size());
    for (size_t core = 0; core < planes_.size(); ++core) {
      const auto op_of = [known = op_of_type_[core].data()](uint32_t type, auto) {
        return known[type];
      };
      meters.emplace_back(host_, planes_[core], kTensorCore, ops, op_of);
    }
    FP_RETURN_IF_ERROR(
        ParallelForUntilError(meters.size(), [&](size_t core) { return meters[core].Measure(); }));
    for (size_t core = 0; core < planes_.size(); ++core) {
      out[planes_[core]].devices.push_back(meters[core].AddTo(ops));
    }
    return absl::OkStatus();
  }

  // After Measure.
  absl::StatusOr<Offloads> FindOffloads(const std::vector<PlaneOps>& out) const {
    Offloads offloads;
    for (size_t core = 0; core < planes_.size(); ++core) {
      const auto add = [&](const Track& track, size_t event, OffloadId id) {
        offloads.try_emplace(id,
                             out[planes_[0]].ops[op_of_type_[core][track.type[event]]].facts.key);
      };
      FP_RETURN_IF_ERROR(VisitOffloads(host_.trace, planes_[core], kTensorCore.ops, add));
    }
    return offloads;
  }

 private:
  absl::Status Describe(std::vector<Op>& ops) {
    std::vector<std::vector<uint32_t>> types(planes_.size());
    ParallelFor(planes_.size(), [&](size_t core) {
      types[core] = TypesOnLine(host_.trace.planes[planes_[core]], kTensorCore.ops);
    });
    using Identity = std::tuple<std::string_view, std::string_view, std::optional<uint64_t>>;
    absl::flat_hash_map<Identity, uint32_t> known;
    known.reserve(types[0].size());
    for (size_t core = 0; core < planes_.size(); ++core) {
      const Plane& plane = host_.trace.planes[planes_[core]];
      op_of_type_[core].resize(plane.types.size());
      std::vector<uint32_t> unread;
      for (const uint32_t type : types[core]) {
        const EventType& each = plane.types[type];
        const auto [op, is_new] =
            known.try_emplace({each.name, each.long_name, each.program_id}, known.size());
        op_of_type_[core][type] = op->second;
        if (is_new) unread.push_back(type);
      }
      const size_t first = ops.size();
      ops.resize(known.size());
      FP_RETURN_IF_ERROR(
          ReadTpuFacts(host_.trace, planes_[core], unread,
                       [&](size_t i, OpFacts facts) { ops[first + i].facts = std::move(facts); }));
    }
    return absl::OkStatus();
  }

  const HostView& host_;
  const std::vector<size_t> planes_;
  std::vector<std::vector<uint32_t>> op_of_type_;  // Beside `planes_`.
};

OpFacts ChildFacts(OpFacts facts, const OpKey* parent) {
  facts.key.place = OpKey::Place::kSparseCore;
  if (parent == nullptr) return facts;
  facts.key.owner = parent->name;
  facts.key.program = parent->program;
  facts.key.program_id = parent->program_id;
  return facts;
}

absl::Status MeasureSparseCore(const HostView& host, size_t plane, const Offloads& offloads,
                               PlaneOps& out) {
  const std::vector<uint32_t> types = TypesOnLine(host.trace.planes[plane], kSparseCore.ops);
  std::vector<OpFacts> facts(types.size());
  FP_RETURN_IF_ERROR(ReadTpuFacts(host.trace, plane, types,
                                  [&](size_t i, OpFacts read) { facts[i] = std::move(read); }));

  // By its start, a module's end and the op that started it.
  std::map<Picos, std::pair<Picos, const OpKey*>> modules;
  FP_RETURN_IF_ERROR(VisitOffloads(
      host.trace, plane, kSparseCore.modules, [&](const Track& track, size_t event, OffloadId id) {
        const auto parent = offloads.lower_bound(id);
        if (parent == offloads.end() || parent->first.first != id.first) return;
        modules[track.start[event]] = {track.end(event), &parent->second};
      }));
  const auto parent_at = [&](Picos start) -> const OpKey* {
    auto module = modules.upper_bound(start);
    return module != modules.begin() && start <= (--module)->second.first ? module->second.second
                                                                          : nullptr;
  };

  std::map<std::pair<uint32_t, const OpKey*>, size_t> ops;
  CoreMeter meter(
      host, plane, kSparseCore, out.ops, [&](uint32_t type, std::optional<Picos> start) {
        const OpKey* parent = start ? parent_at(*start) : nullptr;
        const auto [found, is_new] = ops.try_emplace({type, parent}, out.ops.size());
        if (is_new)
          out.Add(ChildFacts(facts[std::ranges::lower_bound(types, type) - types.begin()], parent));
        return found->second;
      });
  FP_RETURN_IF_ERROR(meter.Measure());
  out.devices.push_back(meter.AddTo(out.ops));
  return absl::OkStatus();
}

}  // namespace

absl::Status MeasureTpus(const HostView& host, std::vector<PlaneOps>& planes) {
  std::vector<size_t> tensor_planes;
  std::vector<size_t> sparse_planes;
  for (size_t p = 0; p < planes.size(); ++p) {
    const Plane& plane = host.trace.planes[p];
    if (plane.kind == Plane::Kind::kTpu) tensor_planes.push_back(p);
    if (plane.kind == Plane::Kind::kOther && plane.FindTrack(kSparseCore.ops))
      sparse_planes.push_back(p);
  }
  TensorCores tensor_cores(host, tensor_planes);
  if (!tensor_planes.empty()) FP_RETURN_IF_ERROR(tensor_cores.Measure(planes));
  if (sparse_planes.empty()) return absl::OkStatus();
  FP_ASSIGN_OR_RETURN(const Offloads offloads, tensor_cores.FindOffloads(planes));
  return ParallelForUntilError(sparse_planes.size(), [&](size_t i) {
    return MeasureSparseCore(host, sparse_planes[i], offloads, planes[sparse_planes[i]]);
  });
}

}  // namespace fleetprof

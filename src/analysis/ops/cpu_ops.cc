#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/ops/describer.h"
#include "analysis/ops/plane_ops.h"
#include "analysis/overruns.h"
#include "analysis/tables/definition.h"

namespace fleetprof {
namespace {

// One of XLA's CPU devices, whose ops may run on any thread.
struct CpuDevice {
  std::vector<Op> ops;
  Hull extent;
  std::vector<Interval> busy;

  void Add(Interval span, Interval window) {
    const Interval part = extent.Add(span, window);
    // Most ops lie in a loop, which covers them already.
    if (busy.empty() || part.begin < busy.back().begin || part.end > busy.back().end) {
      busy.push_back(part);
    }
  }
};

class CpuMeter {
 public:
  CpuMeter(const HostTrace& host, size_t plane, const HostPrograms& programs)
      : host_(host),
        plane_index_(plane),
        plane_(host.trace.planes[plane]),
        describer_(programs),
        op_of_type_(plane_.types.size(), kNoOp),
        is_xla_op_(plane_.types.size()) {
    for (size_t type = 0; type < is_xla_op_.size() && !plane_.tracks.empty(); ++type) {
      is_xla_op_[type] = !plane_.types[type].hlo_op.empty() && host.labels.Of(plane, 0)[type].is_op;
    }
  }

  bool HasOps() const { return std::ranges::count(is_xla_op_, true) > 0; }

  void AddThread(size_t index, std::span<const Overrun> all_overruns) {
    const Track& track = plane_.tracks[index];
    std::vector<std::pair<size_t, Picos>> overruns;  // By event, falling.
    for (const Overrun& each : all_overruns) {
      if (each.plane != plane_index_ || each.track != index) continue;
      overruns.emplace_back(each.event, each.span.length());
    }
    std::ranges::sort(overruns, std::greater());
    const Interval window = host_.WindowOf(plane_index_, index);
    Nesting nesting(all_.ops);
    for (size_t i = 0; i < track.size(); ++i) {
      if (!is_xla_op_[track.type[i]]) continue;
      const size_t op = OpOfType(track.type[i]);
      const bool counts = window.Holds(track.start[i]);
      nesting.Enter(counts ? op : kNoOp, {track.start[i], track.end(i)});
      Picos overrun = 0;
      for (; !overruns.empty() && overruns.back().first == i; overruns.pop_back()) {
        overrun = overruns.back().second;
      }
      if (counts) {
        all_.ops[op].totals.total += static_cast<double>(overrun);
        all_.ops[op].totals.self += static_cast<double>(overrun);
      }
      device_of_op_[op]->Add({track.start[i], track.end(i) + overrun}, window);
    }
  }

  void MoveInto(PlaneOps& out) {
    for (size_t op = 0; op < all_.ops.size(); ++op) {
      device_of_op_[op]->ops.push_back(std::move(all_.ops[op]));
    }
    for (auto& [ordinal, device] : devices_) {
      const size_t first = out.ops.size();
      std::ranges::move(device.ops, std::back_inserter(out.ops));
      out.AddDevice(
          {fmt::format("/device:CPU:{}", ordinal), ModelOf(plane_), device.extent.length(),
           static_cast<double>(CoveredLength(std::move(device.busy)))},
          first);
    }
  }

 private:
  size_t OpOfType(uint32_t type) {
    if (op_of_type_[type] == kNoOp) {
      op_of_type_[type] = all_.Add(describer_.OfCpuOp(plane_.types[type]));
      device_of_op_.push_back(&devices_[plane_.types[type].device_ordinal]);
    }
    return op_of_type_[type];
  }

  const HostTrace& host_;
  const size_t plane_index_;
  const Plane& plane_;
  OpDescriber describer_;
  PlaneOps all_;
  std::vector<size_t> op_of_type_;
  std::vector<char> is_xla_op_;  // By type.
  std::vector<CpuDevice*> device_of_op_;
  std::map<int32_t, CpuDevice> devices_;
};

}  // namespace

absl::Status AddCpuOps(const HostTrace& host, size_t plane, const HostPrograms& programs,
                       PlaneOps& out) {
  CpuMeter meter(host, plane, programs);
  if (!meter.HasOps()) return absl::OkStatus();
  const std::vector<Overrun> overruns = FindOverruns(host.trace, host.labels);
  for (size_t thread = 0; thread < host.trace.planes[plane].tracks.size(); ++thread) {
    meter.AddThread(thread, overruns);
  }
  meter.MoveInto(out);
  return absl::OkStatus();
}

}  // namespace fleetprof

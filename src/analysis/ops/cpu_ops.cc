#include <absl/container/flat_hash_map.h>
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
        op_of_type_(plane_.types.size(), kNoOp) {}

  bool IsXlaOp(size_t track, uint32_t type) const {
    return !plane_.types[type].hlo_op.empty() && host_.labels.Of(plane_index_, track)[type].is_op;
  }

  void AddThread(size_t index, std::span<const Overrun> all_overruns) {
    const Track& track = plane_.tracks[index];
    absl::flat_hash_map<size_t, Picos> overruns;
    for (const Overrun& each : all_overruns) {
      if (each.plane == plane_index_ && each.track == index)
        overruns[each.event] = each.span.length();
    }
    const Interval window = host_.WindowOf(plane_index_, index);
    Nesting nesting(all_.ops);
    for (size_t i = 0; i < track.size(); ++i) {
      if (!IsXlaOp(index, track.type[i])) continue;
      const size_t op = OpOfType(track.type[i]);
      const bool counts = window.Holds(track.start[i]);
      nesting.Enter(counts ? op : kNoOp, {track.start[i], track.end(i)});
      const auto late = overruns.find(i);
      const Picos overrun = late == overruns.end() ? 0 : late->second;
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
  std::vector<CpuDevice*> device_of_op_;
  std::map<int32_t, CpuDevice> devices_;
};

}  // namespace

absl::Status AddCpuOps(const HostTrace& host, size_t plane, const HostPrograms& programs,
                       PlaneOps& out) {
  CpuMeter meter(host, plane, programs);
  const std::vector<Track>& tracks = host.trace.planes[plane].tracks;
  std::vector<size_t> threads;
  for (size_t t = 0; t < tracks.size(); ++t) {
    const auto is_op = [&](uint32_t type) { return meter.IsXlaOp(t, type); };
    if (std::ranges::any_of(tracks[t].type, is_op)) threads.push_back(t);
  }
  if (threads.empty()) return absl::OkStatus();

  const std::vector<Overrun> overruns = FindOverruns(host.trace, host.labels);
  for (const size_t thread : threads) meter.AddThread(thread, overruns);
  meter.MoveInto(out);
  return absl::OkStatus();
}

}  // namespace fleetprof

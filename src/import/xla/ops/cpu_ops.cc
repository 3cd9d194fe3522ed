#include <fmt/core.h>

#include <map>

#include "base/parallel.h"
#include "base/spill.h"
#include "import/xla/ops/describer.h"
#include "import/xla/ops/plane_ops.h"
#include "import/xla/overruns.h"
#include "model/stretches.h"
#include "present/tables/definition.h"

namespace fleetprof {
namespace {

// When one of XLA's CPU devices runs ops, on any thread.
struct BusyDevice {
  Hull extent;
  SpillVector<Interval> busy;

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
  CpuMeter(const HostView& host, size_t plane)
      : host_(host),
        plane_index_(plane),
        plane_(host.trace.planes[plane]),
        device_of_type_(plane_.types.size()),
        times_(plane_.types.size()) {
    for (size_t i = 0; i < plane_.types.size() && !plane_.tracks.empty(); ++i) {
      const EventType& type = plane_.types[i];
      const Label& label = host.labels.Of(plane, 0)[i];
      if (!type.hlo_op.empty() && label.is_op) device_of_type_[i] = &devices_[type.device_ordinal];
    }
  }

  bool HasOps() const { return !devices_.empty(); }

  void AddThreads(std::span<const Overrun> overruns) {
    std::vector<std::vector<Part>> parts(plane_.tracks.size());
    ParallelFor(parts.size(), [&](size_t t) {
      const std::vector<TrackStretch> stretches =
          StretchesOf(plane_.tracks[t], StretchLength(times_.size()));
      parts[t].resize(stretches.size());
      ParallelFor(stretches.size(), [&](size_t i) { parts[t][i] = Measure(t, stretches[i]); });
    });
    for (const std::vector<Part>& of_thread : parts) {
      for (const Part& part : of_thread) Add(part);
    }
    for (const Overrun& each : overruns) {
      if (each.plane == plane_index_) Add(each);
    }
  }

  void MoveInto(OpDescriber& describer, PlaneOps& out) {
    for (auto& [ordinal, device] : devices_) {
      if (device.time.busy.empty()) continue;
      const size_t first = out.ops.size();
      for (const uint32_t type : device.types) {
        const auto [count, total, self] = times_[type].totals;
        out.ops.push_back({describer.OfCpuOp(plane_.types[type]),
                           {.count = count, .total = total, .self = self}});
      }
      out.AddDevice(
          {fmt::format("/device:CPU:{}", ordinal), ModelOf(plane_), device.time.extent.length(),
           static_cast<double>(CoveredLength(std::move(device.time.busy)))},
          first);
    }
  }

 private:
  struct Device {
    BusyDevice time;
    std::vector<uint32_t> types;  // Of the ops that count, in order of their first events.
  };

  // What a stretch of one thread ran.
  struct Part {
    std::vector<uint32_t> types;
    std::vector<OpTimes> times;             // Beside `types`.
    std::map<Device*, BusyDevice> devices;  // Only those that it ran ops of.
  };

  Part Measure(size_t index, TrackStretch stretch) const {
    const Track& track = plane_.tracks[index];
    const Interval window = host_.WindowOf(plane_index_);
    Part part;
    auto device = part.devices.end();
    std::vector<size_t> op_of_type(times_.size(), kNoOp);
    Nesting nesting(part.times);
    for (size_t i = stretch.begin; i < stretch.end; ++i) {
      const uint32_t type = track.type[i];
      if (device_of_type_[type] == nullptr) continue;
      const bool counts = window.Holds(track.start[i]);
      if (counts && op_of_type[type] == kNoOp) {
        op_of_type[type] = part.types.size();
        part.types.push_back(type);
        part.times.emplace_back();
      }
      nesting.Enter(counts ? op_of_type[type] : kNoOp, {track.start[i], track.end(i)});
      if (device == part.devices.end() || device->first != device_of_type_[type]) {
        device = part.devices.try_emplace(device_of_type_[type]).first;
      }
      device->second.Add({track.start[i], track.end(i)}, window);
    }
    return part;
  }

  void Add(const Part& part) {
    for (size_t i = 0; i < part.types.size(); ++i) {
      auto& [count, total, self] = times_[part.types[i]].totals;
      if (count == 0) device_of_type_[part.types[i]]->types.push_back(part.types[i]);
      count += part.times[i].totals.count;
      total += part.times[i].totals.total;
      self += part.times[i].totals.self;
    }
    for (const auto& [device, own] : part.devices) {
      device->time.extent.Add(own.extent);
      device->time.busy.insert(device->time.busy.end(), own.busy.begin(), own.busy.end());
    }
  }

  void Add(const Overrun& overrun) {
    const Track& track = plane_.tracks[overrun.track];
    const uint32_t type = track.type[overrun.event];
    const Interval window = host_.WindowOf(plane_index_);
    device_of_type_[type]->time.Add(overrun.span, window);
    if (!window.Holds(track.start[overrun.event])) return;
    times_[type].totals.total += static_cast<double>(overrun.span.length());
    times_[type].totals.self += static_cast<double>(overrun.span.length());
  }

  const HostView& host_;
  const size_t plane_index_;
  const Plane& plane_;
  std::map<int32_t, Device> devices_;
  std::vector<Device*> device_of_type_;  // Null for what is no op of XLA's.
  std::vector<OpTimes> times_;           // By type.
};

}  // namespace

void AddCpuOps(const HostView& host, size_t plane, OpDescriber& describer, PlaneOps& out) {
  CpuMeter meter(host, plane);
  if (!meter.HasOps()) return;
  meter.AddThreads(FindOverruns(host.trace, host.labels));
  meter.MoveInto(describer, out);
}

}  // namespace fleetprof

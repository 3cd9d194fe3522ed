#include "import/common/units.h"
#include <algorithm>
#include "base/parallel.h"

namespace fleetprof {
namespace {

// A device that works for less than this share of the busiest one's time is all but unused.
constexpr double kLeastUse = 0.01;

// The time of its compute and collectives. Nothing if it has none, as when it only receives copies.
std::optional<double> WorkOf(const Plane& plane, std::span<const Label> labels) {
  bool works = false;
  double work = 0;
  const auto add = [&](uint32_t type, Picos duration) {
    const Activity activity = labels[type].activity;
    if (activity != Activity::kCompute && activity != Activity::kCollective) return;
    works = true;
    work += static_cast<double>(duration);
  };
  for (const Track& track : plane.tracks) {
    if (track.role != TrackRole::kOps) continue;
    for (size_t i = 0; i < track.size(); ++i) add(track.type[i], track.duration[i]);
    for (const AggregatedEvent& event : track.aggregated) add(event.type, event.duration);
  }
  return works ? std::optional(work) : std::nullopt;
}

}  // namespace

void AddDeviceUnits(HostModel& model) {
  const std::vector<Plane>& planes = model.trace.planes;
  const auto has_ops = [&](size_t p) {
    return planes[p].IsAccelerator() && !model.labels[p].by_role.empty();
  };
  std::vector<std::optional<double>> work(planes.size());
  ParallelFor(planes.size(), [&](size_t p) {
    if (has_ops(p)) work[p] = WorkOf(planes[p], model.labels[p].by_role[0].second);
  });
  const double most = planes.empty() ? 0 : std::ranges::max(work).value_or(0);
  for (size_t p = 0; p < planes.size(); ++p) {
    if (!has_ops(p)) continue;
    // It would drag down every mean over devices.
    const bool is_used = work[p] >= kLeastUse * most;
    const int32_t unit = is_used ? static_cast<int32_t>(model.units.size()) : Label::kNoUnit;
    if (is_used) model.units.push_back({std::string(DeviceName(planes[p])), p});
    if (!is_used && work[p]) model.unused_devices.emplace_back(DeviceName(planes[p]));
    for (Label& label : model.labels[p].by_role[0].second) label.unit = unit;
  }
}

}  // namespace fleetprof

#include "analysis/host/growth.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "analysis/host/steps/find_steps.h"
#include "base/expansion.h"
#include "base/text.h"

namespace fleetprof {
namespace {

// What one step of one device is counted as, besides the device's name.
constexpr uint64_t kBytesOfFigures = 128;

bool Fits(uint64_t count, uint64_t bytes_each, uint64_t limit) {
  return count == 0 || bytes_each <= limit / count;
}

absl::Status CheckSteps(const HostModel& model, uint64_t limit) {
  const Trace& trace = model.trace;
  uint64_t bytes_a_step = 0;
  const auto add = [&](std::string_view name) { bytes_a_step += kBytesOfFigures + name.size(); };
  // Any plane of events may meet the steps at times of its own.
  for (const Plane& plane : trace.planes) {
    if (plane.kind != Plane::Kind::kOther && !plane.tracks.empty()) add(plane.name);
  }
  for (const WorkUnit& unit : model.units) {
    if (!model.UsesAccelerators()) add(unit.name);
  }
  if (Fits(trace.EventCount(), bytes_a_step, limit)) return absl::OkStatus();
  const uint64_t steps = MostSteps(model);
  if (Fits(steps, bytes_a_step, limit)) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      fmt::format("too large: the figures for {} on each of its devices would take over {}, the "
                  "limit for its size",
                  CountOf(steps, "step"), FormatBytes(limit)));
}

size_t NameLength(const EventType& type) {
  return std::max(type.name.size(), type.long_name.size());
}

// A row may stand for a kind of event on one track, and on the host for one event.
double BytesOfRowNames(const Plane& plane, std::span<const Label> labels) {
  size_t longest_launch = 0;
  for (size_t type = 0; type < labels.size(); ++type) {
    if (labels[type].call == ThreadCall::kLaunch)
      longest_launch = std::max(longest_launch, NameLength(plane.types[type]));
  }
  double bytes = 0;
  std::vector<const Track*> last_seen_on(plane.types.size());
  for (const Track& track : plane.tracks) {
    const auto add = [&](uint32_t type) {
      const bool is_new = std::exchange(last_seen_on[type], &track) != &track;
      if (is_new) bytes += plane.name.size() + track.name.size();
      if (is_new || plane.kind == Plane::Kind::kHost) bytes += NameLength(plane.types[type]);
      // A compilation also names the call that it interrupts.
      if (labels[type].activity == Activity::kCompile) bytes += longest_launch;
    };
    for (const uint32_t type : track.type) add(type);
    for (const AggregatedEvent& event : track.aggregated) add(event.type);
  }
  return bytes;
}

// At least BytesOfRowNames, with no look at an event.
double MostBytesOfRowNames(const Plane& plane) {
  double all_names = 0;
  double longest = 0;
  for (const EventType& type : plane.types) {
    all_names += NameLength(type);
    longest = std::max<double>(longest, NameLength(type));
  }
  double bytes = 0;
  for (const Track& track : plane.tracks) {
    const double events = track.size() + track.aggregated.size();
    const double kinds = std::min<double>(events, plane.types.size());
    bytes += kinds * (plane.name.size() + track.name.size());
    bytes += plane.kind == Plane::Kind::kHost ? 2 * events * longest : all_names;
  }
  return bytes;
}

bool NamesFit(const HostModel& model, uint64_t limit) {
  const Trace& trace = model.trace;
  double left = limit;
  double most = 0;
  for (const Plane& plane : trace.planes) {
    most += MostBytesOfRowNames(plane);
  }
  if (most <= left) return true;
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    if (!trace.planes[p].tracks.empty())
      left -= BytesOfRowNames(trace.planes[p], model.labels[p].usual);
  }
  return left >= 0;
}

}  // namespace

absl::Status CheckGrowth(const HostModel& model) {
  const uint64_t limit = ExpansionLimit(model.trace.source_bytes);
  return NamesFit(model, limit) ? CheckSteps(model, limit) : TooRepetitive(limit);
}

}  // namespace fleetprof

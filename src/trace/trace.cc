#include "trace/trace.h"

#include <algorithm>

namespace fleetprof {
namespace {

bool IsNumbered(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && name.size() > prefix.size() &&
         name.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
}

}  // namespace

Picos Track::SelfTime(size_t event) const {
  Picos self = duration[event];
  Picos covered_until = start[event];
  for (size_t i = event + 1; i < size() && start[i] < end(event); ++i) {
    if (end(i) > end(event) || end(i) <= covered_until) continue;
    self -= end(i) - std::max(start[i], covered_until);
    covered_until = end(i);
  }
  return self;
}

Plane::Kind KindOfPlane(std::string_view name) {
  if (name.starts_with("/host:")) return Plane::Kind::kHost;
  if (IsNumbered(name, "/device:TPU:")) return Plane::Kind::kTpu;
  if (name.starts_with("/device:GPU:")) return Plane::Kind::kGpu;
  return Plane::Kind::kOther;
}

const Track* Plane::FindTrack(std::string_view track_name) const {
  const auto found = std::ranges::find(tracks, track_name, &Track::name);
  return found == tracks.end() ? nullptr : &*found;
}

uint64_t Trace::EventCount() const {
  uint64_t count = 0;
  for (const Plane& plane : planes) {
    for (const Track& track : plane.tracks) count += track.size() + track.aggregated.size();
  }
  return count;
}

size_t Trace::MemoryBytes() const {
  size_t bytes = EventCount() * (2 * sizeof(Picos) + sizeof(uint32_t));
  for (const Plane& plane : planes) {
    bytes += plane.types.size() * sizeof(EventType);
    for (const std::string& text : *plane.text) bytes += sizeof text + text.size();
  }
  return bytes;
}

}  // namespace fleetprof

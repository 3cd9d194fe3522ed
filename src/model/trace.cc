#include "model/trace.h"

#include <algorithm>

#include "base/spill.h"

namespace fleetprof {
namespace {

bool IsNumbered(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && name.size() > prefix.size() &&
         name.find_first_not_of("0123456789", prefix.size()) == std::string_view::npos;
}

constexpr uint32_t kAggregated = UINT32_MAX;

SpillVector<uint32_t> RowsByStoredIndex(const Track& track) {
  SpillVector<uint32_t> rows(track.size() + track.aggregated.size(), kAggregated);
  for (uint32_t row = 0; row < track.size(); ++row) rows[track.stored_index[row]] = row;
  return rows;
}

}  // namespace

Picos Track::TrueDuration(size_t event) const {
  const uint32_t stored = StoredIndex(event);
  const auto found = std::ranges::lower_bound(retimed, stored, {}, &Retimed::stored_index);
  return found != retimed.end() && found->stored_index == stored ? found->duration
                                                                 : duration[event];
}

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

ArgumentView Plane::FindArgument(std::string_view argument) const {
  const auto found = std::ranges::find(arguments, argument, &Argument::name);
  return found == arguments.end() ? ArgumentView() : found->View();
}

absl::Status Trace::VisitEvents(size_t plane, size_t track_index,
                                std::span<const std::string_view> names,
                                const Details::Visitor& visit) const {
  const Track& track = planes[plane].tracks[track_index];
  if (track.size() == 0) return absl::OkStatus();
  if (std::ranges::none_of(names, [&](auto name) { return details->MayHave(plane, name); })) {
    const std::vector<ArgumentView> absent(names.size());
    for (size_t event = 0; event < track.size(); ++event) visit(event, absent);
    return absl::OkStatus();
  }
  if (track.stored_index.empty()) return details->VisitEvents(plane, track_index, names, visit);
  const SpillVector<uint32_t> rows = RowsByStoredIndex(track);
  return details->VisitEvents(plane, track_index, names, [&](size_t stored, auto arguments) {
    if (rows[stored] != kAggregated) visit(rows[stored], arguments);
  });
}

absl::Status Trace::VisitAggregated(size_t plane, size_t track_index,
                                    std::span<const std::string_view> names,
                                    const Details::Visitor& visit) const {
  const Track& track = planes[plane].tracks[track_index];
  if (track.aggregated.empty()) return absl::OkStatus();
  const SpillVector<uint32_t> rows = RowsByStoredIndex(track);
  size_t next = 0;
  return details->VisitEvents(plane, track_index, names, [&](size_t stored, auto arguments) {
    if (rows[stored] == kAggregated) visit(next++, arguments);
  });
}

absl::Status Trace::VisitTypes(size_t plane, std::span<const std::string_view> names,
                               const Details::Visitor& visit) const {
  std::vector<uint64_t> ids;
  ids.reserve(planes[plane].types.size());
  for (const EventType& type : planes[plane].types) ids.push_back(type.stored_id);
  return details->VisitTypes(plane, ids, names, visit);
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
    for (const Track& track : plane.tracks) {
      bytes += (track.correlation_id.size() + track.stored_index.size()) * sizeof(uint32_t);
    }
    for (const std::string& text : *plane.text) bytes += text.capacity();
  }
  return bytes;
}

}  // namespace fleetprof

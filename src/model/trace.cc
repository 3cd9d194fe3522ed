#include "model/trace.h"

#include <algorithm>
#include <utility>

#include "base/spill.h"

namespace fleetprof {
namespace {

constexpr uint32_t kAggregated = UINT32_MAX;

SpillVector<uint32_t> RowsByStoredIndex(const Track& track) {
  SpillVector<uint32_t> rows(track.size() + track.aggregated.size(), kAggregated);
  for (uint32_t row = 0; row < track.size(); ++row) rows[track.stored_index[row]] = row;
  return rows;
}

}  // namespace

std::span<const Overrun> Track::OverrunsFrom(size_t event) const {
  return {std::ranges::lower_bound(overruns, event, {}, &Overrun::event), overruns.end()};
}

void Track::ListTypesUsed(size_t types) {
  types_used.clear();
  std::vector<uint16_t> is_seen(types);
  const auto is_new = [seen = is_seen.data()](uint32_t each) { return seen[each] == 0; };
  for (const uint32_t* at = type.begin();
       (at = std::find_if(at, std::as_const(type).end(), is_new)) != type.end(); ++at) {
    is_seen[*at] = 1;
    types_used.push_back(*at);
  }
  for (const AggregatedEvent& event : aggregated) {
    if (std::exchange(is_seen[event.type], 1) == 0) types_used.push_back(event.type);
  }
}

std::string_view DeviceName(std::string_view plane_name) {
  if (plane_name.starts_with("/device:")) plane_name.remove_prefix(plane_name.find(':') + 1);
  return plane_name;
}

const Track* Plane::FindTrack(TrackRole role) const {
  const auto found = std::ranges::find(tracks, role, &Track::role);
  return found == tracks.end() ? nullptr : &*found;
}

// The strings are blocks that never outgrow their room, so views into them stay valid.
std::string_view Plane::Keep(std::string_view valid_text) {
  constexpr size_t kLargestBlock = 256 << 10;
  std::deque<std::string>& blocks = *text;
  if (blocks.empty() || blocks.back().capacity() - blocks.back().size() < valid_text.size()) {
    const size_t room =
        blocks.empty() ? 1024 : std::min(2 * blocks.back().capacity(), kLargestBlock);
    blocks.emplace_back().reserve(std::max(room, valid_text.size()));
  }
  const std::string& block = blocks.back().append(valid_text);
  return std::string_view(block).substr(block.size() - valid_text.size());
}

ArgumentView Plane::FindArgument(std::string_view argument) const {
  const auto found = std::ranges::find(arguments, argument, &Argument::name);
  return found == arguments.end() ? ArgumentView() : found->View();
}

absl::Status Trace::VisitEvents(size_t plane, size_t track_index,
                                std::span<const std::string_view> names,
                                const Details::Visitor& visit, Details::Visits visits) const {
  const Track& track = planes[plane].tracks[track_index];
  if (track.size() == 0) return absl::OkStatus();
  if (std::ranges::none_of(names, [&](auto name) { return details->MayHave(plane, name); })) {
    const std::vector<ArgumentView> absent(names.size());
    for (size_t event = 0; event < track.size(); ++event) visit(event, absent);
    return absl::OkStatus();
  }
  if (track.stored_index.empty())
    return details->VisitEvents(plane, track_index, names, visit, visits);
  const SpillVector<uint32_t> rows = RowsByStoredIndex(track);
  return details->VisitEvents(
      plane, track_index, names,
      [&](size_t stored, auto arguments) {
        if (rows[stored] != kAggregated) visit(rows[stored], arguments);
      },
      visits);
}

absl::Status Trace::VisitAggregated(size_t plane, size_t track_index,
                                    std::span<const std::string_view> names,
                                    const Details::Visitor& visit) const {
  const Track& track = planes[plane].tracks[track_index];
  if (track.aggregated.empty()) return absl::OkStatus();
  const SpillVector<uint32_t> rows = RowsByStoredIndex(track);
  size_t next = 0;
  return details->VisitEvents(
      plane, track_index, names,
      [&](size_t stored, auto arguments) {
        if (rows[stored] == kAggregated) visit(next++, arguments);
      },
      Details::Visits::kInOrder);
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
      bytes += (track.correlation_id.size() + track.stored_index.size()) * sizeof(uint32_t) +
               track.own_duration.size() * sizeof(Picos);
    }
    for (const std::string& text : *plane.text) bytes += text.capacity();
  }
  return bytes;
}

}  // namespace fleetprof

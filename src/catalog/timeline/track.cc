#include "catalog/timeline/track.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace fleetprof {
namespace {

// Takes a number off the front of `text`, after the character `prefix` if that is not 0.
bool TakeNumber(std::string_view& text, char prefix, int64_t& number) {
  if (prefix != 0 && !text.starts_with(prefix)) return false;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data() + (prefix != 0 ? 1 : 0), end, number);
  text = {rest, end};
  return error == std::errc();
}

}  // namespace

TimelineTrack::TimelineTrack(TrackIdentity identity, uint32_t stored_track)
    : TrackIdentity(std::move(identity)),
      stored_track_(stored_track),
      track_(&host->trace.planes[plane.value()].tracks[stored_track]),
      types_(host->trace.planes[plane.value()].types),
      labels_(host->labels.Of(plane.value(), stored_track)),
      kind_(KindOfStoredRow(host->trace.planes[plane.value()], *track_)),
      runs_ops_(host->labels.RunsOps(plane.value(), stored_track)),
      index_(*track_) {}

TimelineTrack::TimelineTrack(TrackIdentity identity, DerivedRow row)
    : TrackIdentity(std::move(identity)),
      derived_(std::make_unique<const Spans>(std::move(row.spans))),
      track_(&derived_->track),
      types_(derived_->names.types),
      kind_(row.kind),
      index_(*track_) {}

Activity TimelineTrack::ActivityOfType(uint32_t type) const {
  if (kind_ == RowKind::kSteps) return Activity::kStep;
  return derived_ ? derived_->activities[type] : labels_[type].activity;
}

std::optional<EventRef> TimelineTrack::RefOf(uint32_t event) const {
  if (derived_ || !plane) return std::nullopt;
  return EventRef{*plane, stored_track_, event};
}

absl::StatusOr<std::vector<Argument>> TimelineTrack::ArgumentsOf(uint32_t event) const {
  if (derived_ || !plane) return std::vector<Argument>();
  return host->trace.details->Arguments(*plane, stored_track_, track_->StoredIndex(event));
}

uint32_t TimelineTrack::FirstWith(Picos start, Picos duration) const {
  const auto same = std::ranges::equal_range(track_->start, start);
  const Picos* const first = track_->duration.begin() + (same.begin() - track_->start.begin());
  return std::lower_bound(first, first + same.size(), duration, std::greater()) -
         track_->duration.begin();
}

std::string TimelineTrack::AddressOf(uint32_t event) const {
  const Picos start = track_->start[event];
  const Picos duration = track_->duration[event];
  const uint32_t twins_before = event - FirstWith(start, duration);
  return twins_before == 0 ? fmt::format("{}_{}", start, duration)
                           : fmt::format("{}_{}.{}", start, duration, twins_before);
}

absl::StatusOr<uint32_t> TimelineTrack::FindAddress(std::string_view address) const {
  Picos start = 0;
  Picos duration = 0;
  int64_t twin = 0;
  if (!TakeNumber(address, 0, start) || !TakeNumber(address, '_', duration) ||
      (!address.empty() && !TakeNumber(address, '.', twin)) || !address.empty() || twin < 0) {
    return absl::InvalidArgumentError("at: expected START_DURATION in picoseconds");
  }
  const uint64_t event = FirstWith(start, duration) + static_cast<uint64_t>(twin);
  if (event >= track_->size() || track_->start[event] != start ||
      track_->duration[event] != duration) {
    return absl::NotFoundError(fmt::format("{} has no event of that start and duration", name));
  }
  return static_cast<uint32_t>(event);
}

}  // namespace fleetprof

#include "timeline/track.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

namespace fleetprof {
namespace {

// A shorter lane's outline is quick to make again, and would take more memory than its events.
constexpr uint32_t kLongLaneEvents = 1 << 14;

// Takes a number off the front of `text`, after the character `prefix` if that is not 0.
bool TakeNumber(std::string_view& text, char prefix, int64_t& number) {
  if (prefix != 0 && !text.starts_with(prefix)) return false;
  const char* const end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(text.data() + (prefix != 0 ? 1 : 0), end, number);
  text = {rest, end};
  return error == std::errc();
}

}  // namespace

TimelineTrack::TimelineTrack(TrackIdentity identity, const RowSet& set, size_t row, Remake remake)
    : TrackIdentity(std::move(identity)),
      set_(set),
      row_(row),
      remake_(std::move(remake)),
      long_lane_outlines_(lane_count()) {
  if (set.rows[row].stored == nullptr) Loaded();
}

std::shared_ptr<const RowEvents> TimelineTrack::Load() const {
  if (row().stored == nullptr) return row().events;
  if (const std::optional<RowTypes>& types = StoredTypes()) {
    if (auto events = row().stored->ReadEvents(*types)) return events;
  }
  const std::vector<TrackRow>& remade = remake_().rows;
  if (row_ >= remade.size() || remade[row_].facts.lane_sizes != facts().lane_sizes) {
    FailAsUnlikeProfile();
  }
  return remade[row_].events;
}

const std::optional<RowTypes>& TimelineTrack::StoredTypes() const {
  return stored_types_.Get([&] { return row().stored->ReadTypes(); });
}

const RowOutline* TimelineTrack::StoredOutline() const {
  if (row().stored == nullptr) return nullptr;
  const auto& outline = outline_.Get([&] { return row().stored->ReadOutline(); });
  return outline ? &*outline : nullptr;
}

void TimelineTrack::FailAsUnlikeProfile() const {
  throw ReadFailure(absl::DataLossError(
      fmt::format("what is stored about {} is not what {} holds. Delete the cache, and run "
                  "fleetprof index --force if the session has an index",
                  name, host->source.location)));
}

bool TimelineTrack::DrawsFromOutline(TimeRange range, uint32_t width) const {
  return OutlineSuffices(facts().extent.begin, facts().extent.end, ToTraceTime(range.start),
                         ToTraceTime(range.end), width);
}

bool TimelineTrack::IsReadyToDraw(TimeRange range, uint32_t width) const {
  return row().stored == nullptr ||
         (DrawsFromOutline(range, width) ? outline_.is_made() : events_.is_made());
}

void TimelineTrack::PrepareToDraw(TimeRange range, uint32_t width) const {
  if (!DrawsFromOutline(range, width) || StoredOutline() == nullptr) Loaded();
}

TimelineTrack::Drawn TimelineTrack::Draw(size_t lane, TimeRange range, uint32_t width) const {
  const double begin = ToTraceTime(range.start);
  const double end = ToTraceTime(range.end);
  if (!DrawsFromOutline(range, width))
    return {index().Draw(lane, begin, end, width), Loaded().types};
  if (const RowOutline* outline = StoredOutline()) {
    return {DrawOutline(outline->lanes[lane], begin, end, width), outline->types};
  }
  // Also with the events at hand, so that a picture is the same wherever its row comes from.
  const auto outline = [&] { return index().Outline(lane); };
  if (facts().lane_sizes[lane] < kLongLaneEvents) {
    return {DrawOutline(outline(), begin, end, width), Loaded().types};
  }
  return {DrawOutline(long_lane_outlines_[lane].Get(outline), begin, end, width), Loaded().types};
}

bool TimelineTrack::MayHold(const std::function<bool(const EventType&, const Label&)>& fits) const {
  if (events_.is_made()) return true;
  const std::optional<RowTypes>& held = StoredTypes();
  for (size_t i = 0; held && i < held->types.size(); ++i) {
    if (fits(held->types[i], held->labels[i])) return true;
  }
  return !held;
}

const Steps& TimelineTrack::StepsOf(bool ops) const {
  const HostSteps& all = host->summary.steps;
  if (plane == nullptr) return all;
  return ops || is_derived() ? all.OfWork(plane->index) : all.On(plane->index);
}

std::optional<EventRef> TimelineTrack::RefOf(uint32_t event) const {
  const std::optional<uint32_t> track = facts().stored_track;
  return track ? std::optional(EventRef{plane->index, *track, event}) : std::nullopt;
}

void TimelineTrack::CheckAgainstProfile() const {
  const std::optional<EventRef> ref = RefOf(0);
  if (!ref) return;
  const std::vector<Plane>& planes = host->trace().planes;
  if (ref->plane >= planes.size() || ref->track >= planes[ref->plane].tracks.size() ||
      planes[ref->plane].tracks[ref->track].size() != facts().EventCount()) {
    FailAsUnlikeProfile();
  }
}

absl::StatusOr<std::vector<Argument>> TimelineTrack::ArgumentsOf(uint32_t event) const {
  const std::optional<EventRef> ref = RefOf(event);
  if (!ref) return std::vector<Argument>();
  CheckAgainstProfile();
  const Trace& trace = host->trace();
  return trace.details->Arguments(ref->plane, ref->track,
                                  trace.planes[ref->plane].tracks[ref->track].StoredIndex(event));
}

uint32_t TimelineTrack::FirstWith(Picos start, Picos duration) const {
  const auto same = std::ranges::equal_range(events().start, start);
  const Picos* const first = events().duration.begin() + (same.begin() - events().start.begin());
  return std::lower_bound(first, first + same.size(), duration, std::greater()) -
         events().duration.begin();
}

std::string TimelineTrack::AddressOf(uint32_t event) const {
  const Picos start = events().start[event];
  const Picos duration = events().duration[event];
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
  if (event >= events().size() || events().start[event] != start ||
      events().duration[event] != duration) {
    return absl::NotFoundError(fmt::format("{} has no event of that start and duration", name));
  }
  return static_cast<uint32_t>(event);
}

}  // namespace fleetprof

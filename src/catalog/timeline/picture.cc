#include "catalog/timeline/picture.h"

#include <algorithm>
#include <cmath>

namespace fleetprof {
namespace {

// Narrower events join their neighbours of the same kind.
constexpr uint32_t kLeastDistinctWidth = 3;

// Greater is further in front; 0 is nothing.
struct Rank {
  uint8_t look = 0;
  Picos duration = 0;

  auto operator<=>(const Rank&) const = default;
};

Rank RankOf(Activity activity, bool matches, Picos duration) {
  constexpr Activity kBackToFront[] = {
      Activity::kOther,   Activity::kStep,    Activity::kCopy,  Activity::kTransfer,
      Activity::kCompute, Activity::kCompile, Activity::kInput, Activity::kCollective};
  const auto place = std::ranges::find(kBackToFront, activity) - kBackToFront;
  return {static_cast<uint8_t>(1 + place + (matches ? std::size(kBackToFront) : 0)), duration};
}

struct Pixel {
  Rank rank;
  const EventType* type = nullptr;
  uint32_t slice = 0;  // Tells distinct events apart; 0 for thin ones.
  uint32_t count = 0;
  Activity activity = Activity::kOther;
  bool matches = false;
};

std::vector<PixelRun> RunsOf(std::span<const Pixel> pixels) {
  std::vector<PixelRun> runs;
  for (uint32_t x = 0; x < pixels.size(); ++x) {
    const Pixel& pixel = pixels[x];
    if (pixel.rank.look == 0) continue;
    if (x == 0 || pixels[x - 1].rank.look != pixel.rank.look ||
        pixels[x - 1].slice != pixel.slice) {
      runs.push_back({x, 0, 0, pixel.activity, pixel.matches, pixel.type});
    }
    ++runs.back().width;
    runs.back().count += pixel.count;
  }
  return runs;
}

// A match that starts in the range, if there is one.
std::optional<uint32_t> PickMatch(const ZoomIndex& index, size_t lane, const LaneMatches& matches,
                                  double begin, double end) {
  const uint32_t before = matches.CountBefore(index.FirstStartingFrom(lane, begin));
  const size_t last = index.FirstStartingFrom(lane, std::nextafter(end, HUGE_VAL));
  if (before == matches.CountBefore(last)) return std::nullopt;
  return index.EventsOf(lane)[matches.PositionOf(before)];
}

}  // namespace

std::vector<PixelRun> DrawRow(std::span<const TimelineLane> lanes, TimeRange range, uint32_t width,
                              const Matches* matches) {
  std::vector<Pixel> pixels(width);
  uint32_t slices = 0;
  for (const auto& [track, lane] : lanes) {
    const LaneMatches* own = matches != nullptr ? matches->In(*track, lane) : nullptr;
    for (const Slice& slice : track->index().Draw(lane, track->ToTraceTime(range.start),
                                                  track->ToTraceTime(range.end), width)) {
      const Activity activity = track->ActivityOfType(slice.type);
      const bool is_match = own != nullptr && own->CountIn(slice) > 0;
      const Rank rank = RankOf(activity, is_match, slice.duration);
      const bool is_distinct = slice.width >= kLeastDistinctWidth;
      const EventType* type = is_distinct ? &track->types()[slice.type] : nullptr;
      const uint32_t number = is_distinct ? ++slices : 0;
      pixels[slice.x].count += slice.count;
      for (Pixel& pixel : std::span(pixels).subspan(slice.x, slice.width)) {
        if (pixel.rank < rank) pixel = {rank, type, number, pixel.count, activity, is_match};
      }
    }
  }
  return RunsOf(pixels);
}

std::optional<TimelineEvent> PickInRow(std::span<const TimelineLane> lanes, TimeRange range,
                                       const Matches* matches) {
  std::optional<TimelineEvent> best;
  Rank best_rank;
  for (const auto& [track, lane] : lanes) {
    const ZoomIndex& index = track->index();
    const double begin = track->ToTraceTime(range.start);
    const double end = track->ToTraceTime(range.end);
    std::optional<uint32_t> event = index.Pick(lane, begin, end);
    if (!event) continue;
    bool is_match = false;
    if (const LaneMatches* own = matches != nullptr ? matches->In(*track, lane) : nullptr) {
      event = PickMatch(index, lane, *own, begin, end).value_or(*event);
      const std::span<const uint32_t> events = index.EventsOf(lane);
      const size_t position = std::ranges::lower_bound(events, *event) - events.begin();
      is_match = own->CountBefore(position + 1) > own->CountBefore(position);
    }
    const Rank rank = RankOf(track->ActivityOf(*event), is_match, track->events().duration[*event]);
    if (rank <= best_rank) continue;
    best = {track, *event};
    best_rank = rank;
  }
  return best;
}

std::vector<uint64_t> CountOverTime(const Timeline& timeline, uint32_t bins) {
  std::vector<uint64_t> counts(bins);
  for (const auto& track : timeline.index->tracks()) {
    if (track->is_derived()) continue;
    const Column<Picos>& starts = track->events().start;
    for (const Picos* next = starts.begin(); next != starts.end();) {
      const auto bin_of = [&](Picos start) {
        const double bin = track->ToSessionNs(start) / timeline.duration_ns * bins;
        return static_cast<uint32_t>(std::clamp<double>(bin, 0, bins - 1));
      };
      const uint32_t bin = bin_of(*next);
      const Picos* const after = std::ranges::upper_bound(next, starts.end(), bin, {}, bin_of);
      counts[bin] += after - next;
      next = after;
    }
  }
  return counts;
}

}  // namespace fleetprof

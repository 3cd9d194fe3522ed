#include "timeline/picture.h"

#include <algorithm>
#include <cmath>

#include "base/parallel.h"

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

void PrepareToDraw(std::vector<const TimelineTrack*> tracks, TimeRange range, uint32_t width) {
  constexpr size_t kReadsAtOnce = 32;
  std::erase_if(tracks, [&](const auto* track) { return track->IsReadyToDraw(range, width); });
  std::ranges::sort(tracks);
  tracks.erase(std::unique(tracks.begin(), tracks.end()), tracks.end());
  const bool is_remote = !tracks.empty() && tracks[0]->host->source.has_remote_index;
  ConcurrentFor(tracks.size(), is_remote ? kReadsAtOnce : ThreadCount(),
                [&](size_t i) { tracks[i]->PrepareToDraw(range, width); });
}

std::vector<PixelRun> DrawRow(std::span<const TimelineLane> lanes, TimeRange range, uint32_t width,
                              const Matches* matches) {
  std::vector<Pixel> pixels(width);
  uint32_t slices = 0;
  for (const auto& [track, lane] : lanes) {
    const LaneMatches* own = matches != nullptr ? matches->In(*track, lane) : nullptr;
    const TimelineTrack::Drawn drawn = track->Draw(lane, range, width);
    for (const Slice& slice : drawn.slices) {
      const Activity activity = track->ActivityOf(drawn.types.labels[slice.type]);
      const bool is_match = own != nullptr && own->CountIn(slice) > 0;
      const Rank rank = RankOf(activity, is_match, slice.duration);
      const bool is_distinct = slice.width >= kLeastDistinctWidth;
      const EventType* type = is_distinct ? &drawn.types.types[slice.type] : nullptr;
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
  for (const auto& host : timeline.hosts) {
    host->tracks->density.AddTo(counts, -host->clock.shift,
                                timeline.duration_ns * 1000 - host->clock.shift);
  }
  return counts;
}

}  // namespace fleetprof

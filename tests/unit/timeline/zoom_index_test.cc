#include "timeline/zoom_index.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "model/nesting.h"
#include "timeline/counter_index.h"
#include "timeline/density.h"
#include "timeline/lanes.h"

namespace fleetprof {
namespace {

using testing::ElementsAre;
using Spans = std::vector<std::pair<Picos, Picos>>;

// From starts and durations, in order. Each event's type is its index.
Track TrackOf(const Spans& spans) {
  Track track{.start = Column<Picos>(spans.size()),
              .duration = Column<Picos>(spans.size()),
              .type = Column<uint32_t>(spans.size())};
  for (size_t i = 0; i < spans.size(); ++i) {
    std::tie(track.start[i], track.duration[i]) = spans[i];
    track.type[i] = i;
  }
  return track;
}

TEST(ZoomIndex, ChildrenLieUnderParents) {
  const Track track = TrackOf({{0, 100}, {10, 30}, {20, 5}, {40, 60}, {100, 50}});
  const ZoomIndex index(track);
  ASSERT_EQ(index.lane_count(), 3);
  EXPECT_THAT(index.Draw(0, 0, 200, 20),
              ElementsAre(Slice{0, 10, 0, 1, 0, 100}, Slice{10, 5, 1, 1, 4, 50}));
  EXPECT_THAT(index.Draw(1, 0, 200, 20),
              ElementsAre(Slice{1, 3, 0, 1, 1, 30}, Slice{4, 6, 1, 1, 3, 60}));
  EXPECT_EQ(SelfTimeOf(track, std::vector<Label>(track.size()), 0), 10);
  EXPECT_EQ(SelfTimeOf(track, std::vector<Label>(track.size()), 1), 25);
  EXPECT_EQ(SelfTimeOf(track, std::vector<Label>(track.size()), 2), 5);
}

// With the Python tracer on, an annotation starts inside the frame of its own __enter__.
TEST(ZoomIndex, AChildLiesUnderAParentThatStartedInsideAnotherEvent) {
  const Track track = TrackOf({{0, 5}, {3, 100}, {20, 10}});
  EXPECT_EQ(ZoomIndex(track).Pick(2, 25, 26), 2);
  EXPECT_EQ(SelfTimeOf(track, std::vector<Label>(track.size()), 1), 90);
}

TEST(ZoomIndex, PicksTheThinEventThatIsDrawnAndNotItsLongNeighbour) {
  const Track track = TrackOf({{0, 101}, {102, 1}});
  EXPECT_EQ(ZoomIndex(track).Pick(0, 100, 110), 1);
  EXPECT_EQ(ZoomIndex(track).Pick(0, 90, 99), 0);
  EXPECT_EQ(ZoomIndex(track).Pick(0, 110, 120), std::nullopt);
}

TEST(ZoomIndex, AThinEventKeepsThePixelInWhichAWideOneStarts) {
  const Track track = TrackOf({{1, 1}, {5, 40}});
  const ZoomIndex index(track);
  EXPECT_THAT(index.Draw(0, 0, 100, 10),
              ElementsAre(Slice{0, 1, 0, 1, 0, 1}, Slice{1, 3, 1, 1, 1, 40}));
  EXPECT_EQ(index.Pick(0, 0, 10), 0);
  EXPECT_EQ(index.Pick(0, 10, 20), 1);
}

TEST(ZoomIndex, ShowsAnEventThatEntersFromTheLeft) {
  const Track track = TrackOf({{0, 1000}});
  EXPECT_THAT(ZoomIndex(track).Draw(0, 400, 400.5, 50), ElementsAre(Slice{0, 50, 0, 1, 0, 1000}));
  EXPECT_THAT(ZoomIndex(track).Draw(0, 1000, 2000, 50), ElementsAre());
}

TEST(ZoomIndex, EveryOverlappingEventAndInstantCanBePicked) {
  std::mt19937 random(1);
  Spans spans;
  spans.reserve(500);
  for (int i = 0; i < 500; ++i) spans.emplace_back(random() % 300, random() % 3 * (random() % 40));
  std::ranges::sort(spans, {}, [](auto span) { return std::pair(span.first, -span.second); });
  const Track track = TrackOf(spans);
  const ZoomIndex index(track);

  std::set<uint32_t> picked;
  for (size_t lane = 0; lane < index.lane_count(); ++lane) {
    for (int time = 0; time < 300; ++time) {
      if (const auto event = index.Pick(lane, time, time + 0.5)) picked.insert(*event);
    }
  }
  EXPECT_EQ(picked.size(), spans.size());
}

TEST(ZoomIndex, AgreesWithAPlainLoopAtEveryZoom) {
  std::mt19937 random(2);
  Spans spans;
  for (Picos time = 0; spans.size() < 5000; time += spans.back().second + random() % 20) {
    spans.emplace_back(time, 1 + random() % (random() % 100 == 0 ? 3000 : 30));
  }
  const Track track = TrackOf(spans);
  const ZoomIndex index(track);
  ASSERT_EQ(index.lane_count(), 1);

  for (int round = 0; round < 200; ++round) {
    const uint32_t width = 1 + random() % 64;
    const Picos per_pixel = Picos{1} << random() % 14;
    const Picos begin = random() % 150'000;
    const Picos end = begin + width * per_pixel;
    const auto pixel_of = [&](Picos time) { return std::max<Picos>(time - begin, 0) / per_pixel; };
    std::vector<uint32_t> expected;
    std::optional<uint32_t> longest;
    for (uint32_t i = 0; i < track.size(); ++i) {
      if (track.end(i) > begin && track.start[i] < end) expected.push_back(i);
      if (track.start[i] < begin || track.start[i] > end) continue;
      if (longest && track.end(i) >= end + (end - begin)) continue;
      if (!longest || track.duration[i] > track.duration[*longest]) longest = i;
    }
    if (longest) {
      EXPECT_EQ(index.Pick(0, begin, end), longest);
    }

    std::vector<uint32_t> drawn;
    uint32_t free_pixel = 0;
    for (const Slice& slice : index.Draw(0, begin, end, width)) {
      ASSERT_GE(slice.x, free_pixel);
      free_pixel = slice.x + slice.width;
      ASSERT_LE(free_pixel, width);
      ASSERT_TRUE(slice.width == 1 || slice.count == 1);
      ASSERT_EQ(track.duration[slice.type], slice.duration);
      for (uint32_t i = slice.first; i < slice.first + slice.count; ++i) {
        drawn.push_back(i);
        ASSERT_LE(std::abs(pixel_of(track.start[i]) - slice.x), 1);
        ASSERT_LE(track.duration[i], slice.duration);
      }
    }
    ASSERT_EQ(drawn, expected);
  }
}

TEST(ZoomIndex, DrawsAnyRangeOfATraceThatLastsWeeks) {
  const Track track = TrackOf({{0, 0}, {kMaxPicos, kMaxPicos}});
  const ZoomIndex index(track);
  EXPECT_EQ(index.Draw(0, -1e21, 1e21, 10).size(), 1);
  const double late = 1.5 * kMaxPicos;
  EXPECT_THAT(index.Draw(0, late, late, 10), ElementsAre(Slice{0, 10, 1, 1, 1, kMaxPicos}));
}

Spans RandomSpans(uint32_t seed, int count, Picos time, Picos longest) {
  std::mt19937_64 random(seed);
  Spans spans(count);
  for (auto& [start, duration] : spans) {
    start = random() % time;
    duration = random() % (random() % 20 == 0 ? longest : longest / 50 + 1);
  }
  std::ranges::sort(spans, {}, [](auto span) { return std::pair(span.first, -span.second); });
  return spans;
}

// The rule itself: the first free lane under the latest event that holds all of this one.
std::vector<std::vector<uint32_t>> PlainLanes(const Track& track) {
  const auto end_of = [&](size_t i) { return std::max(track.end(i), track.start[i] + 1); };
  std::vector<std::vector<uint32_t>> lanes;
  std::vector<size_t> lane_of;
  for (uint32_t event = 0; event < track.size(); ++event) {
    size_t after_parent = event;
    while (after_parent > 0 && end_of(after_parent - 1) < end_of(event)) --after_parent;
    size_t lane = after_parent == 0 ? 0 : lane_of[after_parent - 1] + 1;
    while (lane < lanes.size() && end_of(lanes[lane].back()) > track.start[event]) ++lane;
    if (lane == lanes.size()) lanes.emplace_back();
    lanes[lane].push_back(event);
    lane_of.push_back(lane);
  }
  return lanes;
}

TEST(Lanes, FollowThePlainRuleInAnyNumberOfPieces) {
  size_t most_lanes = 0;
  for (const Picos longest : {2, 300, 5000, 400'000}) {
    const Track track = TrackOf(RandomSpans(longest, 2000, 10'000, longest));
    std::vector<uint32_t> events;
    std::vector<uint32_t> sizes;
    for (const std::vector<uint32_t>& lane : PlainLanes(track)) {
      events.insert(events.end(), lane.begin(), lane.end());
      sizes.push_back(lane.size());
    }
    most_lanes = std::max(most_lanes, sizes.size());
    for (const size_t pieces : {1, 2, 7, 150}) {
      const Lanes lanes = SpreadOverLanes(track, pieces);
      ASSERT_EQ(lanes.sizes, sizes);
      ASSERT_TRUE(std::ranges::equal(lanes.events, events));
    }
  }
  EXPECT_GT(most_lanes, 400);
}

TEST(ZoomIndex, AnOutlineIsSmallAndDrawsEachEventWithinAPixel) {
  const Track track = TrackOf(RandomSpans(4, 150'000, 1'000'000'000, 100'000));
  const ZoomIndex index(track);
  const auto end = static_cast<double>(index.last_end() + 1);
  EXPECT_FALSE(OutlineSuffices(index.first_start(), index.last_end(), 0, end - 1, 100));
  EXPECT_FALSE(OutlineSuffices(index.first_start(), index.last_end(), 0, end, 4097));
  for (const uint32_t width : {1, 700, 4096}) {
    ASSERT_TRUE(OutlineSuffices(index.first_start(), index.last_end(), 0, end, width));
    for (size_t lane = 0; lane < index.lane_count(); ++lane) {
      const std::vector<Cluster> outline = index.Outline(lane);
      ASSERT_LE(outline.size(), 8200);
      uint32_t position = 0;
      for (const Slice& slice : DrawOutline(outline, 0, end, width)) {
        ASSERT_EQ(slice.first, position);
        ASSERT_EQ(track.duration[slice.type], slice.duration);
        for (const uint32_t event : index.EventsOf(lane).subspan(position, slice.count)) {
          ASSERT_NEAR(std::floor(track.start[event] / end * width), slice.x, 1);
          ASSERT_LE(track.duration[event], slice.duration);
        }
        position += slice.count;
      }
      ASSERT_EQ(position, index.EventsOf(lane).size());
    }
  }
}

TEST(Density, LosesNoEventAndShowsAnEvenTraceAsEven) {
  Spans spans;
  for (Picos time = 0; time < 700'000; time += 7) spans.emplace_back(time, 7);
  Trace trace{.end = 700'000};
  trace.planes.emplace_back().tracks.push_back(TrackOf(spans));
  std::vector<uint64_t> bins(4);
  Density::Of(trace).AddTo(bins, -350'000, 1'050'000);
  EXPECT_EQ(bins[0] + bins[1] + bins[2] + bins[3], spans.size());
  EXPECT_EQ(bins[0], 0);
  EXPECT_NEAR(bins[1], 50'000, 2);
  EXPECT_NEAR(bins[2], 50'000, 50);
}

TEST(CounterIndex, AgreesWithAPlainLoopAtEveryZoom) {
  std::mt19937 random(3);
  SpillVector<Picos> times;
  SpillVector<double> values;
  for (Picos time = 500; times.size() < 3000; time += random() % 20) {
    times.push_back(time);
    values.push_back(static_cast<double>(random() % 100'000) - 50'000);
  }
  const CounterIndex index(times, values);

  for (int round = 0; round < 100; ++round) {
    const Picos per_pixel = Picos{1} << random() % 14;
    const Picos begin = random() % 20'000;
    const auto pixels = index.Draw(begin, begin + 8 * per_pixel, 8);
    for (Picos x = 0; x < 8; ++x) {
      std::vector<double> held;
      for (size_t i = 0; i < times.size() && times[i] < begin + (x + 1) * per_pixel; ++i) {
        if (times[i] < begin + x * per_pixel) held.clear();
        held.push_back(values[i]);
      }
      const std::optional<CounterIndex::Stretch>& pixel = pixels[x];
      ASSERT_EQ(pixel.has_value(), !held.empty());
      if (!pixel) continue;
      EXPECT_EQ(pixel->extremes.least, std::ranges::min(held));
      EXPECT_EQ(pixel->extremes.most, std::ranges::max(held));
      EXPECT_EQ(pixel->last, held.back());
    }
  }
}

}  // namespace
}  // namespace fleetprof

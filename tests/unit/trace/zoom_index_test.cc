#include "trace/zoom_index.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>
#include <set>

namespace fleetprof {
namespace {

using testing::ElementsAre;
using Spans = std::vector<std::pair<Picos, Picos>>;

// From starts and durations, in order.
Track TrackOf(const Spans& spans) {
  Track track{.start = Column<Picos>(spans.size()), .duration = Column<Picos>(spans.size())};
  for (size_t i = 0; i < spans.size(); ++i) std::tie(track.start[i], track.duration[i]) = spans[i];
  return track;
}

TEST(ZoomIndex, ChildrenLieUnderParents) {
  const Track track = TrackOf({{0, 100}, {10, 30}, {20, 5}, {40, 60}, {100, 50}});
  const ZoomIndex index(track);
  ASSERT_EQ(index.lane_count(), 3);
  EXPECT_THAT(index.Draw(0, 0, 200, 20), ElementsAre(Slice{0, 10, 0, 1}, Slice{10, 5, 4, 1}));
  EXPECT_THAT(index.Draw(1, 0, 200, 20), ElementsAre(Slice{1, 3, 1, 1}, Slice{4, 6, 3, 1}));
  EXPECT_EQ(track.SelfTime(0), 10);
  EXPECT_EQ(track.SelfTime(1), 25);
  EXPECT_EQ(track.SelfTime(2), 5);
}

// With the Python tracer on, an annotation starts inside the frame of its own __enter__.
TEST(ZoomIndex, AChildLiesUnderAParentThatStartedInsideAnotherEvent) {
  const Track track = TrackOf({{0, 5}, {3, 100}, {20, 10}});
  EXPECT_EQ(ZoomIndex(track).Pick(2, 25, 26), 2);
  EXPECT_EQ(track.SelfTime(1), 90);
}

TEST(ZoomIndex, PicksTheThinEventThatIsDrawnAndNotItsLongNeighbour) {
  const Track track = TrackOf({{0, 101}, {102, 1}});
  EXPECT_EQ(ZoomIndex(track).Pick(0, 100, 110), 1);
  EXPECT_EQ(ZoomIndex(track).Pick(0, 90, 99), 0);
  EXPECT_EQ(ZoomIndex(track).Pick(0, 110, 120), std::nullopt);
}

TEST(ZoomIndex, ShowsAnEventThatEntersFromTheLeft) {
  const Track track = TrackOf({{0, 1000}});
  EXPECT_THAT(ZoomIndex(track).Draw(0, 400, 400.5, 50), ElementsAre(Slice{0, 50, 0, 1}));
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
    std::vector<uint32_t> expected(width);
    std::vector<Picos> longest(width);
    for (const auto& [start, duration] : spans) {
      if (start + duration <= begin || start >= begin + width * per_pixel) continue;
      const size_t pixel = std::max<Picos>(start - begin, 0) / per_pixel;
      ++expected[pixel];
      longest[pixel] = std::max(longest[pixel], duration);
    }

    std::vector<uint32_t> counted(width);
    uint32_t free_pixel = 0;
    for (const Slice& slice : index.Draw(0, begin, begin + width * per_pixel, width)) {
      ASSERT_GE(slice.x, free_pixel);
      free_pixel = slice.x + slice.width;
      ASSERT_LE(free_pixel, width);
      counted[slice.x] = slice.count;
      if (slice.width == 1) {
        EXPECT_EQ(track.duration[slice.event], longest[slice.x]);
      }
    }
    ASSERT_EQ(counted, expected);
  }
}

}  // namespace
}  // namespace fleetprof

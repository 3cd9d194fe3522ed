#include "model/stretches.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <random>

namespace fleetprof {
namespace {

TEST(Stretches, CoverTheTrackAndAreCutOnlyInItsGaps) {
  std::mt19937_64 random(5);
  constexpr size_t kEvents = 5000;
  Track track{.start = Column<Picos>(kEvents), .duration = Column<Picos>(kEvents)};
  for (size_t i = 0; i < kEvents; ++i) {
    track.start[i] = (i > 0 ? track.start[i - 1] : 0) + random() % 10;
    track.duration[i] = random() % (random() % 200 == 0 ? 1500 : 8);
  }
  const auto is_even = [](size_t event) { return event % 2 == 0; };
  const std::vector<TrackStretch> stretches = StretchesOf(track, 100, is_even);
  EXPECT_GT(stretches.size(), 10);
  size_t next = 0;
  Picos latest = -1;
  for (const auto& [begin, end] : stretches) {
    ASSERT_EQ(begin, next);
    EXPECT_TRUE(is_even(begin));
    EXPECT_GT(track.start[begin], latest);
    for (; next < end; ++next) latest = std::max(latest, track.end(next));
  }
  EXPECT_EQ(next, kEvents);
}

}  // namespace
}  // namespace fleetprof

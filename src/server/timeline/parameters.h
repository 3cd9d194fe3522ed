// The parameters that several /api/timeline routes share.
#pragma once

#include <memory>
#include <vector>

#include "server/http/http.h"
#include "timeline/picture.h"

namespace fleetprof {

// A row of the screen: lanes that are laid over each other, or else a counter.
struct ScreenRow {
  std::vector<TimelineLane> lanes;
  const TimelineCounter* counter = nullptr;
};

// `start` and `end`.
absl::StatusOr<TimeRange> RangeOf(const Query& query);

// Rows are parted by commas, and their parts by semicolons. A part is TRACK:LANE,
// TRACK:FIRST-LAST, or a counter's id.
absl::StatusOr<std::vector<ScreenRow>> RowsOf(const TimelineIndex& index, const Query& query);

// `tracks`: ids and ranges of ids, parted by commas. Each track comes once, in order.
absl::StatusOr<std::vector<const TimelineTrack*>> TracksOf(const TimelineIndex& index,
                                                           const Query& query);

// `track` and `at`.
absl::StatusOr<TimelineEvent> EventOf(const TimelineIndex& index, const Query& query);

// Null without a `search`.
absl::StatusOr<std::shared_ptr<const Matches>> MatchesOf(const TimelineIndex& index,
                                                         const Query& query);

}  // namespace fleetprof

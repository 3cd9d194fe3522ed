#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "server/timeline/parameters.h"
#include "server/timeline/replies.h"
#include "server/timeline/run_encoding.h"
#include "session/json.h"
#include "table/export.h"
#include "timeline/totals.h"

namespace fleetprof {
namespace {

constexpr uint32_t kMostWidth = 8192;
constexpr uint64_t kMostPixels = 262'144;
constexpr uint32_t kLeastNamedWidth = 24;
constexpr double kCounterLevels = 99;

std::string DrawCounter(const TimelineCounter& counter, TimeRange range, uint32_t width) {
  const CounterIndex::Extremes extremes = counter.readings.extremes();
  // Halved, since the distance between two doubles may be no double.
  const double bottom = std::min(extremes.least, 0.0) / 2;
  const double height = std::max(extremes.most, 0.0) / 2 - bottom;
  const auto level_of = [&](double value) -> uint64_t {
    return height > 0 ? std::lround((value / 2 - bottom) / height * kCounterLevels) : 0;
  };
  struct Run {
    uint64_t gap, width, least, most;
  };
  std::vector<Run> runs;
  uint64_t gap = 0;
  for (const auto& pixel : counter.readings.Draw(counter.ToTraceTime(range.start),
                                                 counter.ToTraceTime(range.end), width)) {
    if (!pixel) {
      ++gap;
      continue;
    }
    const uint64_t least = level_of(pixel->extremes.least);
    const uint64_t most = level_of(pixel->extremes.most);
    if (runs.empty() || runs.back().least != least || runs.back().most != most) {
      runs.push_back({std::exchange(gap, 0), 0, least, most});
    }
    ++runs.back().width;
  }
  std::string list;
  for (const Run& run : runs) AppendNumbers(list, {run.gap, run.width, run.least, run.most});
  return list;
}

}  // namespace

absl::StatusOr<std::string> SlicesReply(const Timeline& timeline, const Query& query) {
  FP_ASSIGN_OR_RETURN(const TimeRange range, RangeOf(query));
  FP_ASSIGN_OR_RETURN(const uint32_t width, query.Index("width"));
  FP_ASSIGN_OR_RETURN(const std::vector<ScreenRow> rows, RowsOf(*timeline.index, query));
  if (range.end == range.start) return absl::InvalidArgumentError("end must be after start");
  if (width == 0 || width > kMostWidth || width * rows.size() > kMostPixels) {
    return absl::InvalidArgumentError(fmt::format(
        "width must be from 1 to {}, and width times rows at most {}", kMostWidth, kMostPixels));
  }
  FP_ASSIGN_OR_RETURN(const auto matches, MatchesOf(*timeline.index, query));

  std::vector<const TimelineTrack*> tracks;
  for (const ScreenRow& row : rows) {
    for (const TimelineLane& lane : row.lanes) tracks.push_back(lane.track);
  }
  PrepareToDraw(std::move(tracks), range, width);

  std::vector<std::vector<PixelRun>> runs(rows.size());
  std::vector<std::string> lists(rows.size());
  ParallelFor(rows.size(), [&](size_t i) {
    if (rows[i].counter != nullptr) {
      lists[i] = DrawCounter(*rows[i].counter, range, width);
    } else {
      runs[i] = DrawRow(rows[i].lanes, range, width, matches.get());
    }
  });
  RunEncoder encoder(kLeastNamedWidth);
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i].counter == nullptr) lists[i] = encoder.Encode(runs[i]);
  }
  return encoder.SlicesJson(lists);
}

absl::StatusOr<std::string> TotalsReply(const Timeline& timeline, const Query& query) {
  FP_ASSIGN_OR_RETURN(const TimeRange range, RangeOf(query));
  FP_ASSIGN_OR_RETURN(const auto tracks, TracksOf(*timeline.index, query));
  return ToDescribedJson(TotalsOf(tracks, range));
}

}  // namespace fleetprof

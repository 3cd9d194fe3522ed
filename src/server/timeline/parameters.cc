#include "server/timeline/parameters.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "server/timeline/search_text.h"

namespace fleetprof {
namespace {

constexpr size_t kMostLanes = 4096;

// "7" or "7-9".
absl::StatusOr<std::pair<uint32_t, uint32_t>> ParseSpan(std::string_view text,
                                                        std::string_view parameter) {
  const size_t dash = text.find('-');
  FP_ASSIGN_OR_RETURN(const uint32_t first, ParseIndex(text.substr(0, dash), parameter));
  FP_ASSIGN_OR_RETURN(const uint32_t last, ParseIndex(text.substr(dash + 1), parameter));
  if (last < first)
    return absl::InvalidArgumentError(fmt::format("{}: a range runs backwards", parameter));
  return std::pair(first, last);
}

absl::StatusOr<const TimelineTrack*> FindTrack(const TimelineIndex& index, uint32_t id) {
  const TimelineTrack* track = index.FindTrack(id);
  if (track == nullptr) return absl::NotFoundError(fmt::format("there is no track {}", id));
  return track;
}

absl::StatusOr<ScreenRow> ParseRow(const TimelineIndex& index, std::string_view text,
                                   size_t& lanes) {
  const absl::Status malformed =
      absl::InvalidArgumentError("rows: expected TRACK:LANE, TRACK:FIRST-LAST or a counter");
  ScreenRow row;
  if (text.find(':') == std::string_view::npos) {
    FP_ASSIGN_OR_RETURN(const uint32_t id, ParseIndex(text, "rows"));
    row.counter = index.FindCounter(id);
    if (row.counter == nullptr) return malformed;
    return row;
  }
  for (const std::string_view part : Split(text, ";")) {
    const size_t colon = part.find(':');
    if (colon == std::string_view::npos) return malformed;
    FP_ASSIGN_OR_RETURN(const uint32_t id, ParseIndex(part.substr(0, colon), "rows"));
    FP_ASSIGN_OR_RETURN(const auto span, ParseSpan(part.substr(colon + 1), "rows"));
    FP_ASSIGN_OR_RETURN(const TimelineTrack* track, FindTrack(index, id));
    if (span.second >= track->lane_count()) {
      return absl::NotFoundError(fmt::format("there is no lane {} in track {}", span.second, id));
    }
    lanes += span.second - span.first + 1;
    if (lanes > kMostLanes) {
      return absl::InvalidArgumentError(fmt::format("rows: at most {} lanes in all", kMostLanes));
    }
    for (uint32_t lane = span.first; lane <= span.second; ++lane)
      row.lanes.push_back({track, lane});
  }
  return row;
}

}  // namespace

absl::StatusOr<TimeRange> RangeOf(const Query& query) {
  // Far beyond any trace, and small enough to count in picoseconds.
  constexpr double kLatestNs = 1e18;
  FP_ASSIGN_OR_RETURN(const double start, query.Number("start"));
  FP_ASSIGN_OR_RETURN(const double end, query.Number("end"));
  if (end < start) return absl::InvalidArgumentError("end must not be before start");
  if (start < -kLatestNs || end > kLatestNs) {
    return absl::InvalidArgumentError("start and end must lie within 1e18 nanoseconds of 0");
  }
  return TimeRange{start, end};
}

absl::StatusOr<std::vector<ScreenRow>> RowsOf(const TimelineIndex& index, const Query& query) {
  FP_ASSIGN_OR_RETURN(const std::string text, query.Text("rows"));
  std::vector<ScreenRow> rows;
  size_t lanes = 0;
  for (const std::string_view item : Split(text, ",")) {
    FP_ASSIGN_OR_RETURN(rows.emplace_back(), ParseRow(index, item, lanes));
  }
  return rows;
}

absl::StatusOr<std::vector<const TimelineTrack*>> TracksOf(const TimelineIndex& index,
                                                           const Query& query) {
  FP_ASSIGN_OR_RETURN(const std::string text, query.Text("tracks"));
  std::vector<std::pair<uint32_t, uint32_t>> spans;
  for (const std::string_view item : Split(text, ",")) {
    FP_ASSIGN_OR_RETURN(spans.emplace_back(), ParseSpan(item, "tracks"));
  }
  std::ranges::sort(spans);
  std::vector<const TimelineTrack*> tracks;
  uint64_t id = 0;
  for (const auto& [first, last] : spans) {
    for (id = std::max<uint64_t>(id, first); id <= last; ++id) {
      FP_ASSIGN_OR_RETURN(tracks.emplace_back(), FindTrack(index, id));
    }
  }
  return tracks;
}

absl::StatusOr<TimelineEvent> EventOf(const TimelineIndex& index, const Query& query) {
  FP_ASSIGN_OR_RETURN(const uint32_t id, query.Index("track"));
  FP_ASSIGN_OR_RETURN(const std::string address, query.Text("at"));
  FP_ASSIGN_OR_RETURN(const TimelineTrack* track, FindTrack(index, id));
  FP_ASSIGN_OR_RETURN(const uint32_t event, track->FindAddress(address));
  return TimelineEvent{track, event};
}

absl::StatusOr<std::shared_ptr<const Matches>> MatchesOf(const TimelineIndex& index,
                                                         const Query& query) {
  const std::string text = query.Text("search").value_or("");
  if (text.empty()) return std::shared_ptr<const Matches>();
  FP_ASSIGN_OR_RETURN(const SearchText search, ParseSearch(text));
  return index.Search(search.name, search.scope);
}

}  // namespace fleetprof

#include <absl/container/flat_hash_map.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "server/timeline/parameters.h"
#include "server/timeline/replies.h"
#include "session/json.h"
#include "table/export.h"
#include "timeline/totals.h"

namespace fleetprof {
namespace {

constexpr uint32_t kMostWidth = 8192;
constexpr uint64_t kMostPixels = 262'144;
constexpr uint32_t kLeastNamedWidth = 24;
constexpr size_t kLongestLabel = 160;
constexpr double kCounterLevels = 99;

std::string Shortened(std::string_view name) {
  if (name.size() <= kLongestLabel) return std::string(name);
  size_t end = kLongestLabel;
  while (end > 0 && (name[end] & 0xc0) == 0x80) --end;
  return std::string(name.substr(0, end)) + "…";
}

// How the runs of one reply look, each sent once.
class Styles {
 public:
  uint32_t IndexOf(const PixelRun& run) {
    const bool is_named = run.type != nullptr && run.width >= kLeastNamedWidth;
    const std::string_view name = is_named ? run.type->name : std::string_view();
    const auto [entry, is_new] =
        indexes_.try_emplace(std::tuple(name, run.activity, run.matches), json_.size());
    if (is_new) json_.push_back(Json::array({Shortened(name), NameOf(run.activity), run.matches}));
    return entry->second;
  }

  const Json& json() const { return json_; }

 private:
  absl::flat_hash_map<std::tuple<std::string_view, Activity, bool>, uint32_t> indexes_;
  Json json_ = Json::array();
};

// Written directly: a JSON tree of so many numbers costs more than finding them.
void Append(std::string& list, std::initializer_list<uint64_t> numbers) {
  for (const uint64_t number : numbers) {
    if (!list.empty()) list += ',';
    const fmt::format_int digits(number);
    list.append(digits.data(), digits.size());
  }
}

std::string Encode(std::span<const PixelRun> runs, Styles& styles) {
  std::string list;
  uint32_t x = 0;
  for (const PixelRun& run : runs) {
    Append(list, {run.x - x, run.width, styles.IndexOf(run), run.count});
    x = run.x + run.width;
  }
  return list;
}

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
  for (const Run& run : runs) Append(list, {run.gap, run.width, run.least, run.most});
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
  Styles styles;
  for (size_t i = 0; i < rows.size(); ++i) {
    lists[i] = '[' + (rows[i].counter != nullptr ? lists[i] : Encode(runs[i], styles)) + ']';
  }
  return fmt::format(R"({{"styles":{},"rows":[{}]}})", Dump(styles.json()), fmt::join(lists, ","));
}

absl::StatusOr<std::string> TotalsReply(const Timeline& timeline, const Query& query) {
  FP_ASSIGN_OR_RETURN(const TimeRange range, RangeOf(query));
  FP_ASSIGN_OR_RETURN(const auto tracks, TracksOf(*timeline.index, query));
  return ToDescribedJson(TotalsOf(tracks, range));
}

}  // namespace fleetprof

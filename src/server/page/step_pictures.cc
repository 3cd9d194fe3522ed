#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "server/page/parts.h"
#include "session/pictures_json.h"

namespace fleetprof {
namespace {

constexpr size_t kBytesForBars = 120'000;
constexpr size_t kBytesForHeat = 700'000;

// As many as the viewer asks for.
constexpr size_t kPictureColumns = 250;
constexpr size_t kPictureRows = 80;

size_t Halved(size_t size, int times) { return std::max<size_t>(size >> std::max(times, 0), 1); }

// Each level halves the columns. The measure that is shown first is spared for longer, and so are
// the rows, which tell the hosts apart.
Json HeatAtLevel(const Report& report, std::span<const Measure> measures, int level) {
  Json maps = Json::array();
  std::set<size_t> hosts;
  for (const Measure measure : measures) {
    const size_t columns = Halved(kPictureColumns, maps.empty() ? level - 4 : level);
    maps.push_back(HeatJson(report.grid, {}, columns,
                            {.measure = measure, .most_rows = Halved(kPictureRows, level - 6)}));
    for (const Json& row : maps.back()["rows"]) {
      hosts.insert(row["host"].get<size_t>());
      for (const Json& host : row["hosts"]) {
        if (!host.is_null()) hosts.insert(host.get<size_t>());
      }
    }
  }
  Json names = Json::array();
  for (const size_t h : hosts) names.push_back(Json::array({h, report.summary.hosts[h].name}));
  return {{"maps", std::move(maps)}, {"hosts", std::move(names)}};
}

}  // namespace

Json StepBarsPart(const StepGrid& grid, PageRoom& room) {
  if (grid.steps.empty()) return nullptr;
  Json bars = StepBarsJson(grid, {}, kPictureColumns);
  if (room.Take(bars, kBytesForBars)) return bars;
  room.Note("It has no room for the pictures of the steps.");
  return nullptr;
}

Json HeatPart(const Report& report, PageRoom& room) {
  constexpr int kLevelOfOneCell = 12;
  const std::vector<Measure> measures = MeasuresIn(report.grid);
  if (report.summary.hosts.size() < 2 || measures.empty()) return nullptr;
  std::optional<PageRoom::Version> heat =
      room.TakeFinest(kBytesForHeat, kLevelOfOneCell,
                      [&](int level) { return HeatAtLevel(report, measures, level); });
  if (!heat) {
    room.Note("It has no room for the heat map.");
    return nullptr;
  }
  if (heat->level > 0) {
    room.Note(
        "Some heat maps have fewer cells than the viewer’s. A cell shows the most of its hosts and "
        "steps.");
  }
  return std::move(heat->part);
}

}  // namespace fleetprof

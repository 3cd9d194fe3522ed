#include "session/pictures_json.h"

#include <nlohmann/json.hpp>

namespace fleetprof {
namespace {

Json BarJson(StepBin bin) {
  const JobStep& step = SlowestOf(bin);
  Json breakdown;
  if (step.times) {
    for (const BreakdownPart& part : kBreakdownParts) {
      breakdown[std::string(part.key) + "_ms"] = RoundedToNs(*step.times.*part.time);
    }
  }
  return {{"first", bin.front().number},
          {"last", bin.back().number},
          {"step", step.number},
          {"counted", step.counted},
          {"has_period", step.has_period},
          {"start_ns", std::floor(ToNs(step.moment.begin))},
          {"end_ns", std::ceil(ToNs(step.moment.end))},
          {"period_ms", RoundedToNs(step.period_ms)},
          {"wait_ms", step.waiting_ms ? Json(RoundedToNs(*step.waiting_ms)) : Json()},
          {"breakdown", breakdown}};
}

Json HeatRowJson(const HeatRow& row, Measure measure) {
  Json values = Json::array();
  Json hosts = Json::array();
  Json steps = Json::array();
  for (const auto& [host, step] : row.cells) {
    values.push_back(step ? Json(RoundedToNs(measure.Of(*step))) : Json());
    hosts.push_back(step ? Json(host) : Json());
    steps.push_back(step ? Json(step->number) : Json());
  }
  return {{"first", row.first_place},
          {"last", row.last_place},
          {"host", row.worst_host},
          {"mean_ms", row.worst_mean_ms ? Json(RoundedToNs(*row.worst_mean_ms)) : Json()},
          {"values_ms", std::move(values)},
          {"hosts", std::move(hosts)},
          {"steps", std::move(steps)}};
}

}  // namespace

std::vector<Measure> MeasuresIn(const StepGrid& grid) {
  std::vector<Measure> measures = Measure::All();
  std::erase_if(measures, [&](Measure measure) { return !measure.OccursIn(grid); });
  return measures;
}

Json StepBarsJson(const StepGrid& grid, StepRange range, size_t most_bars) {
  Json reply = {{"measures", Json::array()}, {"bars", Json::array()}};
  for (const Measure measure : MeasuresIn(grid)) reply["measures"].push_back(measure.name());
  for (const StepBin bin : BinSteps(grid, range, most_bars)) reply["bars"].push_back(BarJson(bin));
  return reply;
}

Json HeatJson(const StepGrid& grid, StepRange range, size_t most_columns,
              const HeatRequest& request) {
  const std::vector<StepBin> bins = BinSteps(grid, range, most_columns);
  const HeatMap map = MakeHeatMap(grid, bins, request);
  Json reply = {{"measure", request.measure.name()},
                {"low_ms", RoundedToNs(map.low_ms)},
                {"high_ms", RoundedToNs(map.high_ms)},
                {"columns", Json::array()},
                {"rows", Json::array()}};
  for (const StepBin bin : bins) {
    reply["columns"].push_back({{"first", bin.front().number}, {"last", bin.back().number}});
  }
  for (const HeatRow& row : map.rows) reply["rows"].push_back(HeatRowJson(row, request.measure));
  return reply;
}

}  // namespace fleetprof

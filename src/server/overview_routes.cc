#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "present/pictures.h"
#include "server/routes.h"
#include "session/json.h"
#include "session/tables.h"

namespace fleetprof {
namespace {

constexpr uint32_t kMostBars = 2000;
constexpr uint32_t kMostColumns = 400;
constexpr uint32_t kMostGridRows = 128;

absl::StatusOr<size_t> SizeIn(const Query& query, const std::string& name, uint32_t most) {
  if (!query.Has(name)) return most;
  FP_ASSIGN_OR_RETURN(const uint32_t size, query.Index(name));
  if (size >= 1 && size <= most) return size;
  return absl::InvalidArgumentError(fmt::format("{} must be from 1 to {}", name, most));
}

absl::StatusOr<StepRange> RangeIn(const Query& query, const std::string& name) {
  if (!query.Has(name)) return StepRange();
  absl::StatusOr<StepRange> range = ParseStepRange(*query.Text(name));
  if (range.ok()) return range;
  return absl::InvalidArgumentError(name + " must be like 12, 10-20, 10- or -20");
}

absl::StatusOr<Measure> MeasureNamed(std::string_view name) {
  std::string names;
  for (const Measure measure : Measure::All()) {
    if (measure.name() == name) return measure;
    names += fmt::format("{}{}", names.empty() ? "" : ", ", measure.name());
  }
  return absl::InvalidArgumentError(
      fmt::format("{} is not a measure; choose from {}", name, names));
}

// To the nanosecond, which keeps a reply of floats short.
double Rounded(double ms) { return std::round(ms * 1e6) / 1e6; }

Json BarJson(StepBin bin) {
  const JobStep& step = SlowestOf(bin);
  Json breakdown;
  if (step.times) {
    for (const BreakdownPart& part : kBreakdownParts) {
      breakdown[std::string(part.key) + "_ms"] = Rounded(*step.times.*part.time);
    }
  }
  return {{"first", bin.front().number},
          {"last", bin.back().number},
          {"step", step.number},
          {"counted", step.counted},
          {"has_period", step.has_period},
          {"start_ns", std::floor(ToNs(step.moment.begin))},
          {"end_ns", std::ceil(ToNs(step.moment.end))},
          {"period_ms", Rounded(step.period_ms)},
          {"wait_ms", step.waiting_ms ? Json(Rounded(*step.waiting_ms)) : Json()},
          {"breakdown", breakdown}};
}

absl::StatusOr<Response> GetSteps(Call& call) {
  FP_ASSIGN_OR_RETURN(const StepRange range, RangeIn(call.query(), "steps"));
  FP_ASSIGN_OR_RETURN(const size_t most, SizeIn(call.query(), "bars", kMostBars));
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  const std::shared_ptr<const Report> report = session.AsLastRead().report(WithGrid::kYes);
  Json reply = {{"measures", Json::array()}, {"bars", Json::array()}};
  for (const Measure measure : Measure::All()) {
    if (measure.OccursIn(report->grid)) reply["measures"].push_back(measure.name());
  }
  for (const StepBin bin : BinSteps(report->grid, range, most)) {
    reply["bars"].push_back(BarJson(bin));
  }
  return JsonResponse(Dump(reply));
}

absl::StatusOr<HeatRequest> HeatRequestIn(const Query& query) {
  FP_ASSIGN_OR_RETURN(const Measure measure,
                      MeasureNamed(query.Text("measure").value_or("lateness")));
  FP_ASSIGN_OR_RETURN(const StepRange places, RangeIn(query, "places"));
  HeatRequest request{.measure = measure,
                      .first_place = static_cast<size_t>(std::max<int64_t>(places.first, 0)),
                      .last_place = static_cast<size_t>(std::max<int64_t>(places.last, 0))};
  FP_ASSIGN_OR_RETURN(request.most_rows, SizeIn(query, "rows", kMostGridRows));
  if (const std::string order = query.Text("order").value_or("name"); order != "name") {
    FP_ASSIGN_OR_RETURN(request.order, MeasureNamed(order));
  }
  return request;
}

Json RowJson(const HeatRow& row, Measure measure) {
  Json values = Json::array();
  Json hosts = Json::array();
  Json steps = Json::array();
  for (const auto& [host, step] : row.cells) {
    values.push_back(step ? Json(Rounded(measure.Of(*step))) : Json());
    hosts.push_back(step ? Json(host) : Json());
    steps.push_back(step ? Json(step->number) : Json());
  }
  return {{"first", row.first_place},
          {"last", row.last_place},
          {"host", row.worst_host},
          {"mean_ms", row.worst_mean_ms ? Json(Rounded(*row.worst_mean_ms)) : Json()},
          {"values_ms", std::move(values)},
          {"hosts", std::move(hosts)},
          {"steps", std::move(steps)}};
}

absl::StatusOr<Response> GetHeat(Call& call) {
  FP_ASSIGN_OR_RETURN(const StepRange range, RangeIn(call.query(), "steps"));
  FP_ASSIGN_OR_RETURN(const size_t most, SizeIn(call.query(), "columns", kMostColumns));
  FP_ASSIGN_OR_RETURN(const HeatRequest request, HeatRequestIn(call.query()));
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  const std::shared_ptr<const Report> report = session.AsLastRead().report(WithGrid::kYes);
  const std::vector<StepBin> bins = BinSteps(report->grid, range, most);
  const HeatMap map = MakeHeatMap(report->grid, bins, request);
  Json reply = {{"measure", request.measure.name()},
                {"low_ms", Rounded(map.low_ms)},
                {"high_ms", Rounded(map.high_ms)},
                {"columns", Json::array()},
                {"rows", Json::array()}};
  for (const StepBin bin : bins) {
    reply["columns"].push_back({{"first", bin.front().number}, {"last", bin.back().number}});
  }
  for (const HeatRow& row : map.rows) reply["rows"].push_back(RowJson(row, request.measure));
  return JsonResponse(Dump(reply));
}

absl::StatusOr<Response> GetMoment(Call& call) {
  FP_ASSIGN_OR_RETURN(const std::string host, call.query().Text("host"));
  FP_ASSIGN_OR_RETURN(const StepRange range, RangeIn(call.query(), "step"));
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  const std::shared_ptr<const Report> report = session.AsLastRead().report(WithGrid::kYes);
  const std::vector<HostRow>& hosts = report->summary.hosts;
  const size_t h = std::ranges::find(hosts, host, &HostRow::name) - hosts.begin();
  if (h == hosts.size()) return absl::NotFoundError("the session has no host " + host);
  const std::vector<HostStep>& steps = report->grid.hosts[h];
  const auto step = std::ranges::lower_bound(steps, range.first, {}, &HostStep::number);
  if (step == steps.end() || step->number > range.last) {
    return absl::NotFoundError(host + " did not record the whole of that step");
  }
  return JsonResponse(
      Dump({{"start_ms", Rounded(step->start_ms)}, {"period_ms", Rounded(step->length_ms)}}));
}

}  // namespace

Routes OverviewRoutes() {
  return {{.path = "/api/overview/steps", .handler = GetSteps, .slow = true},
          {.path = "/api/overview/heat", .handler = GetHeat, .slow = true},
          {.path = "/api/overview/moment", .handler = GetMoment, .slow = true}};
}

}  // namespace fleetprof

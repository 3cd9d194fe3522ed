#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "server/routes.h"
#include "session/json.h"
#include "session/pictures_json.h"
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

absl::StatusOr<Response> GetSteps(Call& call) {
  FP_ASSIGN_OR_RETURN(const StepRange range, RangeIn(call.query(), "steps"));
  FP_ASSIGN_OR_RETURN(const size_t most, SizeIn(call.query(), "bars", kMostBars));
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  const std::shared_ptr<const Report> report = session.AsLastRead().report(WithGrid::kYes);
  return JsonResponse(Dump(StepBarsJson(report->grid, range, most)));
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

absl::StatusOr<Response> GetHeat(Call& call) {
  FP_ASSIGN_OR_RETURN(const StepRange range, RangeIn(call.query(), "steps"));
  FP_ASSIGN_OR_RETURN(const size_t most, SizeIn(call.query(), "columns", kMostColumns));
  FP_ASSIGN_OR_RETURN(const HeatRequest request, HeatRequestIn(call.query()));
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  const std::shared_ptr<const Report> report = session.AsLastRead().report(WithGrid::kYes);
  return JsonResponse(Dump(HeatJson(report->grid, range, most, request)));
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
  return JsonResponse(Dump(
      {{"start_ms", RoundedToNs(step->start_ms)}, {"period_ms", RoundedToNs(step->length_ms)}}));
}

}  // namespace

Routes OverviewRoutes() {
  return {{.path = "/api/overview/steps", .handler = GetSteps, .slow = true},
          {.path = "/api/overview/heat", .handler = GetHeat, .slow = true},
          {.path = "/api/overview/moment", .handler = GetMoment, .slow = true}};
}

}  // namespace fleetprof

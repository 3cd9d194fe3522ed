#include "analysis/replay/time_tables.h"
#include "base/size.h"
#include "base/text.h"
#include "server/page/page.h"
#include "server/routes.h"
#include "server/table_query.h"
#include "session/json.h"
#include "session/replayed.h"

namespace fleetprof {
namespace {

absl::StatusOr<std::optional<double>> AmountIn(const Query& query, const std::string& name) {
  if (!query.Has(name)) return std::nullopt;
  FP_ASSIGN_OR_RETURN(const std::string text, query.Text(name));
  const absl::StatusOr<double> amount = ParseAmount(text);
  if (!amount.ok()) return WithContext(name, amount.status());
  return *amount;
}

absl::StatusOr<ModelWork> ModelWorkIn(const Query& query) {
  ModelWork work;
  FP_ASSIGN_OR_RETURN(work.flops, AmountIn(query, "model_flops"));
  FP_ASSIGN_OR_RETURN(work.tokens, AmountIn(query, "tokens"));
  return work;
}

absl::StatusOr<Response> GetReport(Call& call) {
  constexpr int kOneLine = -1;
  FP_ASSIGN_OR_RETURN(const ModelWork work, ModelWorkIn(call.query()));
  FP_ASSIGN_OR_RETURN(const Selection selection, SelectionOf(call.query()));
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  if (!selection.steps)
    return JsonResponse(ReportJson(*session.report(WithGrid::kYes), kOneLine, work));
  FP_ASSIGN_OR_RETURN(const std::shared_ptr<const Report> report,
                      session.AsLastRead().report_on(*selection.steps));
  return JsonResponse(ReportJson(*report, kOneLine, work));
}

absl::StatusOr<Response> GetReportPage(Call& call) {
  const Query& query = call.query();
  FP_ASSIGN_OR_RETURN(const Selection selection, SelectionOf(query));
  PageChoice choice{.steps = selection.steps};
  FP_ASSIGN_OR_RETURN(choice.work, ModelWorkIn(query));
  if (query.Has("limit")) {
    FP_ASSIGN_OR_RETURN(choice.limit, query.Index("limit"));
  }
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  FP_ASSIGN_OR_RETURN(ReportPage page, MakeReportPage(session, choice));
  if (page.hosts_read == 0) return NothingReadable(page.problems);
  const std::string& name = session.listed().name;
  return Download("text/html; charset=utf-8", name.substr(name.rfind('/') + 1) + ".html",
                  std::move(page.html));
}

absl::StatusOr<Response> GetWhatIf(Call& call) {
  FP_ASSIGN_OR_RETURN(const Selection selection, SelectionOf(call.query()));
  FP_ASSIGN_OR_RETURN(const std::string lines, call.query().Text("fix"));
  std::vector<Fix> fixes;
  for (const std::string_view line : Split(lines, "\r\n")) {
    if (Trim(line).empty()) continue;
    FP_ASSIGN_OR_RETURN(fixes.emplace_back(), ParseFix(line));
  }
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  const auto job = session.AsLastRead().replayed(selection.steps.value_or(StepRange()));
  const absl::StatusOr<Prediction> prediction = job->Predict(fixes);
  // The session is there, so a fix that fits nothing is the request's fault.
  if (!prediction.ok()) return absl::InvalidArgumentError(prediction.status().message());
  return JsonResponse(PredictionJson(*prediction, job->problems()));
}

absl::StatusOr<Response> GetCriticalPath(Call& call) {
  constexpr double kMostStretches = 2000;
  FP_ASSIGN_OR_RETURN(const double from, call.query().Number("start_ns"));
  FP_ASSIGN_OR_RETURN(const double to, call.query().Number("end_ns"));
  if (from >= to) return absl::InvalidArgumentError("start_ns must lie before end_ns");
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  const auto job = session.AsLastRead().replayed();
  Json stretches = Json::array();
  for (const PathStretch& each :
       DrawCriticalPaths(job->graph(), job->paths(), {from * 1e3, to * 1e3},
                         (to - from) * 1e3 / kMostStretches)) {
    stretches.push_back({{"host", job->graph().job.hosts[each.host].name},
                         {"device", TextJson(each.device)},
                         {"kind", NameOf(each.kind)},
                         {"cause", TextJson(each.name)},
                         {"start_ns", ToNs(each.moment.begin)},
                         {"end_ns", ToNs(each.moment.end)}});
  }
  return JsonResponse(Dump(stretches));
}

}  // namespace

Routes ReportRoutes() {
  return {{.path = "/api/report", .handler = GetReport, .slow = true},
          {.path = "/api/report/html", .handler = GetReportPage, .slow = true},
          {.path = "/api/whatif", .handler = GetWhatIf, .slow = true},
          {.path = "/api/critical_path", .handler = GetCriticalPath, .slow = true}};
}

}  // namespace fleetprof

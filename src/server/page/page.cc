#include "server/page/page.h"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <set>

#include "base/time.h"
#include "present/advice_wording.h"
#include "server/page/parts.h"

// The page's markup, style and script, from web/src/share.
extern "C" const char fleetprof_share_html[];

namespace fleetprof {
namespace {

constexpr std::string_view kPlaceOfData = R"("@DATA@")";
// For what takes no room of its own: the parts' keys, the dates and the notes.
constexpr size_t kSpareBytes = 20'000;

Json CaptureTimeJson(const Summary& summary) {
  std::optional<int64_t> earliest;
  for (const HostRow& host : summary.hosts) {
    if (host.start_unix_ns && (!earliest || host.start_unix_ns < earliest))
      earliest = host.start_unix_ns;
  }
  return earliest ? Json(FormatUtc(*earliest)) : Json();
}

// Each reading of a file finds its problems again.
void DropRepeats(std::vector<Problem>& problems) {
  std::set<std::pair<std::string, std::string>> seen;
  std::vector<Problem> distinct;
  for (Problem& each : problems) {
    if (seen.emplace(each.file, each.message).second) distinct.push_back(std::move(each));
  }
  problems = std::move(distinct);
}

}  // namespace

absl::StatusOr<ReportPage> MakeReportPage(const Session& session, const PageChoice& choice,
                                          const OnProgress& on_progress) {
  // The pictures show all steps, so that the chosen ones are seen among the others.
  const std::shared_ptr<const Report> whole = session.report(WithGrid::kYes, on_progress);
  std::shared_ptr<const Report> report = whole;
  if (choice.steps) {
    FP_ASSIGN_OR_RETURN(report, session.report_on(*choice.steps, on_progress));
  }
  FP_ASSIGN_OR_RETURN(const auto layers, session.table("layers", {.steps = choice.steps}));
  ReportPage page{.hosts_read = report->summary.hosts.size(), .problems = report->problems};
  std::ranges::copy(layers->problems, std::back_inserter(page.problems));

  const std::string_view shell = fleetprof_share_html;
  PageRoom room(kMostPageBytes - shell.size() - kSpareBytes);
  Json data = {{"captured", CaptureTimeJson(report->summary)},
               {"modified", FormatUtc(session.listed().ModifiedUnixNs())},
               {"chosen_steps", choice.steps ? Json(NameOfSteps(*choice.steps)) : Json()},
               {"given",
                {{"model_flops", choice.work.flops.has_value()},
                 {"tokens", choice.work.tokens.has_value()}}}};
  Json figures = ReportPart(*report, choice.work, choice.limit, room);
  data["examples"] =
      ExamplesPart(session.listed(), *report, figures["findings"].size(), room, page.problems);
  DropRepeats(page.problems);
  figures["problems"] = ProblemsPart(page.problems, room);
  data["report"] = std::move(figures);
  data["layers"] = LayersPart(*layers, room);
  data["steps"] = StepBarsPart(whole->grid, room);
  data["heat"] = HeatPart(*whole, room);
  data["notes"] = room.Notes();

  page.html = shell;
  page.html.replace(shell.find(kPlaceOfData), kPlaceOfData.size(), ScriptJson(data));
  return page;
}

}  // namespace fleetprof

#include "server/routes.h"
#include "session/export.h"
#include "session/tables.h"

namespace fleetprof {
namespace {

absl::StatusOr<ExportChoice> ChoiceOf(const Query& query) {
  ExportChoice choice{.hosts = ParseHostList(query.Text("hosts").value_or(""))};
  if (query.Has("steps")) {
    FP_ASSIGN_OR_RETURN(choice.steps, ParseStepRange(*query.Text("steps")));
  }
  if (query.Has("start")) {
    FP_ASSIGN_OR_RETURN(choice.start_ns, query.Number("start"));
  }
  if (query.Has("end")) {
    FP_ASSIGN_OR_RETURN(choice.end_ns, query.Number("end"));
  }
  const std::string format = query.Text("format").value_or("json");
  if (format != "json" && format != "pftrace") {
    return absl::InvalidArgumentError("format must be json or pftrace");
  }
  choice.format = ExportFormat::OfName(format == "json" ? ".json.gz" : ".pftrace");
  return choice;
}

absl::StatusOr<Response> GetExport(Call& call) {
  FP_ASSIGN_OR_RETURN(const ExportChoice choice, ChoiceOf(call.query()));
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  const auto stream = [choice, session](const BodyWriter& write) {
    return ExportSession(session.listed(), choice, write, [](const std::string&) {}).status();
  };
  const std::string& path = session.listed().name;
  const std::string name = path.substr(path.rfind('/') + 1);
  return choice.format.kind == ExportFormat::kPerfetto
             ? StreamedDownload("application/x-perfetto-trace", name + ".pftrace", stream)
             : StreamedDownload("application/gzip", name + ".trace.json.gz", stream);
}

}  // namespace

Routes ExportRoutes() { return {{.path = "/api/export", .handler = GetExport, .slow = true}}; }

}  // namespace fleetprof

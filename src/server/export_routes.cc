#include "server/routes.h"
#include "session/export.h"
#include "session/tables.h"
#include "store/gzip.h"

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
  return choice;
}

absl::StatusOr<Response> GetExport(Call& call) {
  FP_ASSIGN_OR_RETURN(const ExportChoice choice, ChoiceOf(call.query()));
  FP_ASSIGN_OR_RETURN(const Session session, call.FindSession());
  const auto stream = [choice, session](const BodyWriter& write) {
    Gzip gzip(Gzip::Effort::kFastest);
    const auto sink = [&](std::string_view text) { return write(gzip.Compress(text, false)); };
    FP_RETURN_IF_ERROR(
        ExportSession(session.listed(), choice, sink, [](const std::string&) {}).status());
    return write(gzip.Compress("", true));
  };
  const std::string& path = session.listed().name;
  const std::string name = path.substr(path.rfind('/') + 1);
  return StreamedDownload("application/gzip", name + ".trace.json.gz", stream);
}

}  // namespace

Routes ExportRoutes() { return {{.path = "/api/export", .handler = GetExport, .slow = true}}; }

}  // namespace fleetprof

#include "server/routes.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "catalog/json.h"
#include "server/table_replies.h"
#include "server/timeline_replies.h"
#include "server/web_assets.h"

namespace fleetprof {
namespace {

// A web page can point a name of its own at 127.0.0.1, and would then read the profiles.
bool NamesLoopback(std::string_view host) {
  const size_t colon = host.rfind(':');
  if (colon != std::string_view::npos && !host.ends_with(']')) host = host.substr(0, colon);
  return host == "127.0.0.1" || host == "[::1]" || ToLower(host) == "localhost";
}

Response ErrorResponse(int status, const std::string& message) {
  return {.status = status, .body = Dump({{"error", {{"message", ToValidUtf8(message)}}}})};
}

int HttpStatusOf(const absl::Status& status) {
  if (absl::IsInvalidArgument(status)) return 400;
  if (absl::IsNotFound(status)) return 404;
  if (absl::IsAborted(status)) return 409;
  return 503;
}

class Api {
 public:
  Api(Catalog& catalog, std::string_view query) : catalog_(catalog), query_(query) {}

  absl::StatusOr<std::string> Answer(std::string_view path) {
    // Looking at a folder again costs next to nothing. Zooming carries the version it expects.
    const bool is_cheap = !catalog_.root().InBucket() && !query_.Text("version").ok();
    if (query_.Text("refresh").ok()) catalog_.listing().Refresh();
    if (is_cheap) catalog_.listing().RefreshIfQuick();

    if (path == "/api/sessions") {
      FP_RETURN_IF_ERROR(Adopt(catalog_.listing().Get()));
      return SessionsJson(snapshot_.listing->sessions);
    }
    if (path == "/api/status") {
      FP_RETURN_IF_ERROR(Adopt(catalog_.listing().Get()));
      return StatusReply();
    }
    if (path == "/api/report") {
      FP_ASSIGN_OR_RETURN(const Session* session, FindSession());
      return ReportJson(*catalog_.ReportOf(*session));
    }
    if (path == "/api/tables" || path == "/api/table") {
      FP_ASSIGN_OR_RETURN(const Session* session, FindSession());
      return path.ends_with('s') ? TablesReply(*session, query_) : TableReply(*session, query_);
    }
    if (path == "/api/timeline/tracks") {
      FP_ASSIGN_OR_RETURN(const Session* session, FindSession());
      return TracksReply(*catalog_.OpenTimeline(*session), session->Version());
    }
    if (path == "/api/timeline/slices" || path == "/api/timeline/event") {
      FP_ASSIGN_OR_RETURN(const std::shared_ptr<const Timeline> timeline, ExpectedTimeline());
      return path.ends_with("slices") ? SlicesReply(*timeline, query_)
                                      : EventReply(*timeline, query_);
    }
    return absl::NotFoundError(fmt::format("there is nothing at {}", path));
  }

 private:
  // Copies of a bucket's sessions can still be served when it cannot be reached.
  absl::Status Adopt(Snapshot snapshot) {
    snapshot_ = std::move(snapshot);
    const bool has_copies = catalog_.root().InBucket() && !snapshot_.listing->sessions.empty();
    if (snapshot_.error.ok() || has_copies) return absl::OkStatus();
    // Whatever the cause, the request itself was sound.
    return absl::UnavailableError(snapshot_.error.message());
  }

  std::string StatusReply() const {
    const absl::Status& error = snapshot_.error;
    return Dump({{"root", ToValidUtf8(catalog_.root().text())},
                 {"problems", ToJson(snapshot_.listing->problems)},
                 {"age_seconds", snapshot_.age ? Json(snapshot_.age->count()) : Json()},
                 {"searching", snapshot_.searching},
                 {"slow", snapshot_.slow},
                 {"error", error.ok() ? Json() : Json(ToValidUtf8(MessageOf(error)))}});
  }

  absl::StatusOr<const Session*> FindSession() {
    FP_ASSIGN_OR_RETURN(const std::string name, query_.Text("session"));
    FP_RETURN_IF_ERROR(Adopt(catalog_.listing().GetWith(name)));
    return snapshot_.listing->Find(name);
  }

  absl::StatusOr<std::shared_ptr<const Timeline>> ExpectedTimeline() {
    FP_ASSIGN_OR_RETURN(const std::string version, query_.Text("version"));
    FP_ASSIGN_OR_RETURN(const Session* session, FindSession());
    if (session->Version() != version)
      return absl::AbortedError("the session's files have changed");
    return catalog_.TimelineOf(*session);
  }

  Catalog& catalog_;
  const Query query_;
  Snapshot snapshot_;  // Keeps the sessions that were found alive.
};

}  // namespace

Response Route(Catalog& catalog, const Request& request) {
  if (!NamesLoopback(request.host)) {
    return ErrorResponse(403, "open this viewer as localhost or 127.0.0.1");
  }
  if (request.method != "GET" && request.method != "HEAD") {
    return ErrorResponse(405, "only GET is supported");
  }
  const std::string_view target = request.target;
  const std::string_view path = target.substr(0, target.find('?'));
  // Reloading the page is how people ask for a fresh look.
  if (path == "/") catalog.listing().Refresh();
  if (std::optional<Response> asset = WebAsset(path)) return *std::move(asset);
  try {
    absl::StatusOr<std::string> body =
        Api(catalog, target.substr(std::min(path.size() + 1, target.size()))).Answer(path);
    if (body.ok()) return {.body = *std::move(body)};
    return ErrorResponse(HttpStatusOf(body.status()), MessageOf(body.status()));
  } catch (const std::bad_alloc&) {
    return ErrorResponse(503, "the server ran out of memory");
  } catch (const std::exception& error) {
    return ErrorResponse(500, error.what());
  }
}

}  // namespace fleetprof

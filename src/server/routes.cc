#include "server/routes.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "catalog/json.h"
#include "server/timeline_replies.h"
#include "server/web_assets.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;

// Zooming sends many requests a second, and each carries the version that it expects.
constexpr auto kWhileZooming = 2000ms;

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
    if (path == "/api/sessions") {
      FP_RETURN_IF_ERROR(List(0ms));
      return SessionsJson(listing_->sessions);
    }
    if (path == "/api/status") {
      FP_RETURN_IF_ERROR(List(kWhileZooming));
      return Dump({{"root", ToValidUtf8(catalog_.root().text())},
                   {"problems", ToJson(listing_->problems)}});
    }
    if (path == "/api/report") {
      FP_ASSIGN_OR_RETURN(const Session* session, FindSession(0ms));
      return ReportJson(*catalog_.ReportOf(*session));
    }
    if (path == "/api/timeline/tracks") {
      FP_ASSIGN_OR_RETURN(const Session* session, FindSession(0ms));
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
  absl::Status List(std::chrono::milliseconds max_age) {
    absl::StatusOr<std::shared_ptr<const Listing>> listing = catalog_.List(max_age);
    // Whatever the cause, the request itself was sound.
    if (!listing.ok()) return absl::UnavailableError(listing.status().message());
    listing_ = *std::move(listing);
    return absl::OkStatus();
  }

  absl::StatusOr<const Session*> FindSession(std::chrono::milliseconds max_age) {
    FP_ASSIGN_OR_RETURN(const std::string name, query_.Text("session"));
    FP_RETURN_IF_ERROR(List(max_age));
    return listing_->Find(name);
  }

  absl::StatusOr<std::shared_ptr<const Timeline>> ExpectedTimeline() {
    FP_ASSIGN_OR_RETURN(const std::string version, query_.Text("version"));
    FP_ASSIGN_OR_RETURN(const Session* session, FindSession(kWhileZooming));
    if (session->Version() != version)
      return absl::AbortedError("the session's files have changed");
    return catalog_.TimelineOf(*session);
  }

  Catalog& catalog_;
  const Query query_;
  std::shared_ptr<const Listing> listing_;  // Keeps the sessions that were found alive.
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

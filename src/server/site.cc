#include "server/site.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "session/json.h"

namespace fleetprof {
namespace {

// Probes carry no token, and call the viewer by any address. Neither reply tells anything private.
constexpr std::string_view kHealthPath = "/healthz";
constexpr std::string_view kReadinessPath = "/readyz";

std::string_view MethodOf(const Request& request) {
  return request.method == "HEAD" ? "GET" : std::string_view(request.method);
}

Response Run(const Route& route, Catalog& catalog, const Request& request) {
  const auto call = std::make_shared<Call>(catalog, request);
  absl::StatusOr<Response> response = route.handler(*call);
  constexpr int kMostTries = 3;
  for (int tries = 1; tries < kMostTries && call->Recover(response.status()); ++tries) {
    response = route.handler(*call);
  }
  if (!response.ok()) return ErrorResponse(response.status());
  if (response->stream) {
    response->stream = [call, stream = std::move(response->stream)](const BodyWriter& write) {
      const absl::Status status = stream(write);
      // It is too late for another try, but not to say that one may help.
      return call->Recover(status) ? absl::AbortedError(status.message()) : status;
    };
  }
  return *std::move(response);
}

}  // namespace

Site::Site(Catalog& catalog, AccessRules access, std::optional<CapturePolicy> capture)
    : catalog_(catalog), access_(std::move(access)), routes_(AnalysisRoutes()) {
  routes_.push_back({.path = "/api/about", .handler = [this](Call&) { return Description(); }});
  if (!capture) return;
  std::ranges::move(capture_.emplace(*std::move(capture)).routes(), std::back_inserter(routes_));
}

Pace Site::PaceOf(const Request& request) const {
  if (request.Path() == kReadinessPath) return Pace::kQuick;
  if (request.Path() == kHealthPath || Intercepted(request)) return Pace::kInstant;
  const Route* route = Find(request);
  return route != nullptr && route->slow ? Pace::kSlow : Pace::kQuick;
}

Response Site::Answer(const Request& request) {
  if (request.Path() == kHealthPath) return JsonResponse(R"({"ok":true})");
  if (request.Path() == kReadinessPath) return Readiness();
  if (std::optional<Response> instead = Intercepted(request)) return *std::move(instead);
  if (const Route* route = Find(request)) return Run(*route, catalog_, request);
  // Reloading the page is how people ask for a fresh look.
  if (IsPagePath(request.Path())) catalog_.listing().Refresh();
  std::optional<Response> file = MethodOf(request) == "GET" ? files_.Get(request) : std::nullopt;
  return file ? *std::move(file) : Unrouted(request);
}

void Site::Stop() {
  if (capture_) capture_->StopAll();
}

Response Site::Readiness() const {
  const Request without_parameters;
  if (Call(catalog_, without_parameters).List().ok()) return JsonResponse(R"({"ok":true})");
  return ErrorResponse(503, "the log directory cannot be read");
}

Response Site::Description() const {
  Json routes = Json::array();
  for (const Route& route : routes_) {
    routes.push_back({{"method", route.method}, {"path", route.path}});
  }
  Json capture;
  if (capture_) {
    const auto& cluster = capture_->cluster();
    capture = {{"allowed", capture_->policy().words()},
               {"namespace", cluster ? Json(cluster->own_namespace()) : Json()}};
  }
  return JsonResponse(Dump(
      {{"root", ToValidUtf8(catalog_.root().text())}, {"capture", capture}, {"routes", routes}}));
}

std::optional<Response> Site::Intercepted(const Request& request) const {
  const Route* route = Find(request);
  return Intercept(access_, request, route != nullptr ? route->effect : Effect::kMayChange);
}

const Route* Site::Find(const Request& request) const {
  for (const Route& route : routes_) {
    if (route.path == request.Path() && route.method == MethodOf(request)) return &route;
  }
  return nullptr;
}

Response Site::Unrouted(const Request& request) const {
  std::string methods;
  for (const Route& route : routes_) {
    if (route.path == request.Path()) methods += (methods.empty() ? "" : ", ") + route.method;
  }
  if (methods.empty()) {
    return ErrorResponse(404, fmt::format("there is nothing at {}", request.Path()));
  }
  Response response = ErrorResponse(405, fmt::format("{} takes {}", request.Path(), methods));
  response.headers["Allow"] = methods;
  return response;
}

}  // namespace fleetprof

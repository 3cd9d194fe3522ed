#include "server/site.h"

#include <fmt/core.h>

#include "base/text.h"
#include "server/web_assets.h"

namespace fleetprof {
namespace {

// A web page can point a name of its own at 127.0.0.1, and would then read the profiles.
bool NamesLoopback(std::string_view host) {
  const size_t colon = host.rfind(':');
  if (colon != std::string_view::npos && !host.ends_with(']')) host = host.substr(0, colon);
  return host == "127.0.0.1" || host == "[::1]" || ToLower(host) == "localhost";
}

std::string_view MethodOf(const Request& request) {
  return request.method == "HEAD" ? "GET" : std::string_view(request.method);
}

Response Run(const Route& route, Catalog& catalog, const Request& request) {
  const auto call = std::make_shared<Call>(catalog, request);
  absl::StatusOr<Response> response = route.handler(*call);
  if (!response.ok()) return ErrorResponse(response.status());
  if (response->stream) {
    response->stream = [call, stream = std::move(response->stream)](const BodyWriter& write) {
      return stream(write);
    };
  }
  return *std::move(response);
}

}  // namespace

Pace Site::PaceOf(const Request& request) const {
  const Route* route = Find(request);
  return route != nullptr && route->slow ? Pace::kSlow : Pace::kQuick;
}

Response Site::Answer(const Request& request) {
  if (!NamesLoopback(request.Header("host"))) {
    return ErrorResponse(403, "open this viewer as localhost or 127.0.0.1");
  }
  if (const Route* route = Find(request)) return Run(*route, catalog_, request);
  // Reloading the page is how people ask for a fresh look.
  if (request.Path() == "/") catalog_.listing().Refresh();
  std::optional<Response> asset = WebAsset(request.Path());
  return asset && MethodOf(request) == "GET" ? *std::move(asset) : Unrouted(request);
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

#include "server/embedded_site.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <memory>

#include "base/random.h"
#include "base/text.h"
#include "server/access.h"
#include "server/http/static_files.h"

namespace fleetprof {
namespace {

// One origin, with no wildcard and nothing that would end a directive of the policy.
bool IsPlainOrigin(std::string_view origin) {
  const size_t scheme = origin.find("://");
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || Contains(".-_:[]", std::string(1, c));
  };
  return scheme != 0 && scheme != origin.npos && scheme + 3 < origin.size() &&
         std::ranges::all_of(origin.substr(0, scheme), is_plain) &&
         std::ranges::all_of(origin.substr(scheme + 3), is_plain);
}

// Only the framing page knows its origin, so it states that in the frame's address.
absl::StatusOr<std::string> PolicyForFrame(const Request& request) {
  const std::string ancestors = Query(request.QueryText()).Text("ancestors").value_or("");
  std::string policy = ContentSecurityPolicy();
  for (const std::string_view origin : Split(ancestors, " ")) {
    if (!IsPlainOrigin(origin)) {
      return absl::InvalidArgumentError(fmt::format(
          "ancestors: '{}' is not an origin, such as http://localhost:8888", ToValidUtf8(origin)));
    }
    policy.append(" ").append(origin);
  }
  return policy;
}

}  // namespace

EmbeddedSite::EmbeddedSite(HttpService& site)
    : site_(site), prefix_("/" + RandomId() + RandomId()) {}

std::optional<Request> EmbeddedSite::Unwrapped(const Request& request) const {
  if (!MatchesSecret(request.Path().substr(0, prefix_.size() + 1), prefix_ + "/")) {
    return std::nullopt;
  }
  Request inner = request;
  inner.target.erase(0, prefix_.size());
  inner.headers["host"] = "localhost";
  inner.headers.erase("origin");
  return inner;
}

Pace EmbeddedSite::PaceOf(const Request& request) const {
  const std::optional<Request> inner = Unwrapped(request);
  return inner ? site_.PaceOf(*inner) : Pace::kInstant;
}

Response EmbeddedSite::Answer(const Request& request) {
  std::optional<Request> unwrapped = Unwrapped(request);
  if (!unwrapped) {
    return ErrorResponse(403,
                         "this viewer opens only from the notebook or program that started it");
  }
  const auto inner = std::make_shared<const Request>(*std::move(unwrapped));
  Response response = site_.Answer(*inner);
  if (response.stream) {
    response.stream = [inner, stream = std::move(response.stream)](const BodyWriter& write) {
      return stream(write);
    };
  }
  // With this, the framing page finds out by which route its browser reaches the viewer.
  if (inner->Path() == "/healthz") response.headers["Access-Control-Allow-Origin"] = "*";
  if (IsPagePath(inner->Path())) {
    absl::StatusOr<std::string> policy = PolicyForFrame(*inner);
    if (!policy.ok()) return ErrorResponse(policy.status());
    response.headers["Content-Security-Policy"] = *std::move(policy);
  }
  return response;
}

}  // namespace fleetprof

#include "deploy/hosting/proxy/registration.h"

#include <fmt/core.h>

#include "base/text.h"
#include "deploy/hosting/files.h"
#include "deploy/hosting/proxy/identity.h"
#include "deploy/zone.h"
#include "store/gcs/oauth.h"
#include "store/json_node.h"

namespace fleetprof::hosting {
namespace {

constexpr const char* kListOfProxies = "gs://dl-platform-public-configs/proxy-agent-config.json";
constexpr int kFileFormat = 1;

absl::StatusOr<std::string> ProxyOfThisRegion() {
  FP_ASSIGN_OR_RETURN(const std::string zone, ZoneOfThisVm());
  const std::string region = deploy::RegionOf(zone);
  const absl::StatusOr<std::string> list = ReadWholeFile(kListOfProxies);
  if (!list.ok()) return WithContext("cannot read Google's list of proxies", list.status());
  const std::vector<JsonNode> urls =
      JsonNode::Parse(*list)["agent-docker-containers"]["latest"]["proxy-urls"][region].Items();
  const std::string url = urls.empty() ? "" : urls.front().Text();
  if (url.empty()) {
    return absl::NotFoundError(fmt::format(
        "Google lists no proxy for {}. For a shareable URL, choose a zone in another region",
        ToPrintable(region)));
  }
  return url.ends_with('/') ? url : url + "/";
}

bool IsHostname(std::string_view text) {
  return !text.empty() && ToLower(text).find_first_not_of(
                              "abcdefghijklmnopqrstuvwxyz0123456789.-:") == std::string::npos;
}

std::optional<ProxyRegistration> ReadNames(std::string proxy, const JsonNode& names) {
  ProxyRegistration read{std::move(proxy), names["backendID"].Text(), names["hostname"].Text()};
  if (read.proxy.empty() || read.backend_id.empty() || !IsHostname(read.hostname)) {
    return std::nullopt;
  }
  return read;
}

}  // namespace

absl::StatusOr<ProxyRegistration> RegisterThisVm() {
  FP_ASSIGN_OR_RETURN(const std::string proxy, ProxyOfThisRegion());
  HttpRequest request{.method = "POST", .url = proxy + "request-endpoint"};
  FP_ASSIGN_OR_RETURN(const VmIdentity identity, IdentityOfThisVm(request.url));
  identity.AddTo(request);
  const absl::StatusOr<std::string> reply =
      gcs::AskServer("Google's proxy", request, identity.Secrets());
  if (absl::IsUnauthenticated(reply.status())) {
    return absl::PermissionDeniedError(
        MessageOf(reply.status()) +
        ". The machine needs a service account with the cloud-platform scope");
  }
  FP_RETURN_IF_ERROR(reply.status());
  if (auto registration = ReadNames(proxy, JsonNode::Parse(*reply))) return *registration;
  return absl::UnknownError("the reply of Google's proxy holds no backend id and host name");
}

absl::Status SaveRegistration(const ProxyRegistration& registration, const std::string& path) {
  return ReplaceFile(
      path, fmt::format(R"({{"format":{},"proxy":{},"backendID":{},"hostname":{}}})", kFileFormat,
                        JsonQuote(registration.proxy), JsonQuote(registration.backend_id),
                        JsonQuote(registration.hostname)));
}

absl::StatusOr<ProxyRegistration> LoadRegistration(const std::string& path) {
  FP_ASSIGN_OR_RETURN(const std::string text, ReadWholeFile(path));
  const JsonNode file = JsonNode::Parse(text);
  auto registration = ReadNames(file["proxy"].Text(), file);
  if (registration && file["format"].Count() == kFileFormat) return *registration;
  return absl::InvalidArgumentError(
      fmt::format("{} is not what this version's `fleetprof proxy-register` writes", path));
}

}  // namespace fleetprof::hosting

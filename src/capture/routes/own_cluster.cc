#include "capture/routes/own_cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "base/environment.h"
#include "base/small_file.h"
#include "base/url.h"
#include "store/http_client.h"
#include "store/json_node.h"

namespace fleetprof::routes {
namespace {

absl::Status Refusal(const HttpResponse& response, const std::string& kube_namespace) {
  const std::string said =
      "the cluster's API server said: " +
      JsonNode::Parse(response.body)["message"].Text(fmt::format("HTTP {}", response.status));
  if (response.status == 400) return absl::InvalidArgumentError(said);
  if (response.status != 403) return absl::UnavailableError(said);
  return absl::PermissionDeniedError(fmt::format(
      "{0}. To allow it, run `kubectl -n {1} create role list-pods --verb=list --resource=pods` "
      "and `kubectl -n {1} create rolebinding list-pods --role=list-pods "
      "--serviceaccount=NAMESPACE:ACCOUNT`",
      said, kube_namespace));
}

}  // namespace

std::optional<OwnCluster> OwnCluster::Find() {
  const std::optional<std::string> host = GetEnvironment("KUBERNETES_SERVICE_HOST");
  if (!host) return std::nullopt;
  OwnCluster cluster;
  cluster.server_ =
      fmt::format("https://{}:{}", host->find(':') == std::string::npos ? *host : "[" + *host + "]",
                  GetEnvironment("KUBERNETES_SERVICE_PORT").value_or("443"));
  cluster.folder_ = GetEnvironment("FLEETPROF_SERVICE_ACCOUNT_DIR")
                        .value_or("/var/run/secrets/kubernetes.io/serviceaccount");
  cluster.namespace_ = FirstLineOf(cluster.folder_ + "/namespace");
  if (cluster.namespace_.empty()) return std::nullopt;
  return cluster;
}

PodSource OwnCluster::PodsIn(const std::string& kube_namespace) const {
  const std::string name = kube_namespace.empty() ? namespace_ : kube_namespace;
  const auto matching = [*this, name](const std::string& selector) { return List(name, selector); };
  return {.named = [matching](const std::vector<std::string>&) { return matching(""); },
          .matching = matching,
          .place = "the namespace " + name};
}

absl::StatusOr<std::vector<Pod>> OwnCluster::List(const std::string& kube_namespace,
                                                  const std::string& selector) const {
  if (kube_namespace.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") !=
      std::string::npos) {
    return absl::InvalidArgumentError(fmt::format(
        "'{}' cannot name a namespace: use lower-case letters, digits and dashes", kube_namespace));
  }
  // It is read each time because the kubelet replaces it before it expires.
  const std::string token = FirstLineOf(folder_ + "/token");
  if (token.empty()) {
    return absl::FailedPreconditionError(fmt::format("no token can be read in {}", folder_));
  }
  HttpRequest request{.headers = {{"Authorization", "Bearer " + token}},
                      .bypass_proxy = true,
                      .ca_file = folder_ + "/ca.crt"};
  std::vector<Pod> pods;
  PodPage page;
  do {
    request.url = fmt::format(
        "{}/api/v1/namespaces/{}/pods?{}", server_, kube_namespace,
        EncodeParameters({{"labelSelector", selector}, {"limit", "500"}, {"continue", page.next}}));
    const absl::StatusOr<HttpResponse> response = WithRetries([&] { return SendOnce(request); });
    if (!response.ok()) return WithContext("the cluster's API server", response.status());
    if (!response->ok()) return Refusal(*response, kube_namespace);
    FP_ASSIGN_OR_RETURN(page, ParsePods(response->body));
    std::ranges::move(page.pods, std::back_inserter(pods));
  } while (!page.next.empty());
  return pods;
}

}  // namespace fleetprof::routes

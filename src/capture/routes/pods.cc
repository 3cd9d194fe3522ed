#include "capture/routes/pods.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "base/text.h"
#include "capture/client/failure.h"
#include "store/json_depth.h"

namespace fleetprof::routes {
namespace {

using nlohmann::json;

// These are most of a pod's text, and a thousand pods of them would take hundreds of megabytes.
bool IsNeeded(int, json::parse_event_t event, const json& parsed) {
  return event != json::parse_event_t::key ||
         (parsed != "spec" && parsed != "managedFields" && parsed != "annotations");
}

Pod PodOf(const json& pod) {
  const json status = pod.value("status", json::object());
  return {pod.at("metadata").at("name").get<std::string>(), status.value("phase", "Pending"),
          status.value("podIP", "")};
}

Resource ResourceOf(const Pod& pod, bool selected) {
  Host host{.address = {pod.name}, .resource = pod.name, .ip = pod.ip};
  if (pod.phase != "Running") {
    host.problem = HostError(HostFailure::kNotRunning, "the pod's phase is " + pod.phase);
  } else if (pod.ip.empty()) {
    host.problem = HostError(HostFailure::kNotRunning, "the pod has no address yet");
  }
  return {pod.name, {std::move(host)}, selected};
}

absl::StatusOr<std::vector<Pod>> Get(const Kubectl& kubectl, Words which) {
  which.insert(which.begin(), {"get", "pods", "--output=json"});
  const absl::StatusOr<std::string> text = kubectl.Run(kubectl.Call(which));
  if (absl::IsPermissionDenied(text.status())) {
    return absl::PermissionDeniedError(
        MessageOf(text.status()) +
        ". Check --namespace and --context, or ask for a role that may get and list pods");
  }
  if (!text.ok()) return text.status();
  if (Trim(*text).empty()) return std::vector<Pod>();
  FP_ASSIGN_OR_RETURN(PodPage page, ParsePods(*text));
  return std::move(page.pods);
}

}  // namespace

absl::StatusOr<PodPage> ParsePods(std::string_view text) {
  FP_RETURN_IF_ERROR(CheckJsonDepth("the list of pods", text));
  try {
    const json reply = json::parse(text, IsNeeded);
    if (!reply.contains("items")) return PodPage{.pods = {PodOf(reply)}};
    PodPage page{.next = reply.value("metadata", json::object()).value("continue", "")};
    for (const json& pod : reply.at("items")) page.pods.push_back(PodOf(pod));
    return page;
  } catch (const json::exception& error) {
    return absl::DataLossError(fmt::format("the list of pods cannot be read: {}", error.what()));
  }
}

PodSource PodsThrough(const Kubectl& kubectl) {
  const std::string& name = kubectl.options().kube_namespace;
  return {.named =
              [&kubectl](Words names) {
                // Each name costs a request, so a long list is quicker to pick out of the whole.
                constexpr size_t kMostRequests = 32;
                if (names.size() > kMostRequests) return Get(kubectl, {});
                names.emplace_back("--ignore-not-found");
                return Get(kubectl, std::move(names));
              },
          .matching =
              [&kubectl](const std::string& selector) {
                return Get(kubectl, {"--selector=" + selector});
              },
          .place = name.empty() ? "the namespace of kubectl's context (--namespace chooses another)"
                                : "the namespace " + name};
}

absl::StatusOr<std::vector<Host>> FindPods(const PodSource& source, const HostChoice& choice,
                                           const Notice& notice) {
  std::vector<Resource> listed;
  if (!choice.selector.empty()) {
    FP_ASSIGN_OR_RETURN(std::vector<Pod> pods, source.matching(choice.selector));
    const size_t finished = std::erase_if(
        pods, [](const Pod& pod) { return pod.phase == "Succeeded" || pod.phase == "Failed"; });
    if (pods.empty()) {
      return absl::NotFoundError(fmt::format(
          "no {}pod in {} matches '{}'. `kubectl get pods --show-labels` shows the labels",
          finished > 0 ? "unfinished " : "", source.place, choice.selector));
    }
    if (finished > 0) notice(fmt::format("Leaving out {}.", CountOf(finished, "finished pod")));
    for (const Pod& pod : pods) listed.push_back(ResourceOf(pod, true));
  }
  if (!choice.names.empty()) {
    Words names;
    for (const Address& name : choice.names) names.push_back(name.host);
    FP_ASSIGN_OR_RETURN(const std::vector<Pod> pods, source.named(names));
    for (const Pod& pod : pods) listed.push_back(ResourceOf(pod, false));
  }
  return ChooseHosts(std::move(listed), choice, "no pod of that name is in " + source.place,
                     notice);
}

}  // namespace fleetprof::routes

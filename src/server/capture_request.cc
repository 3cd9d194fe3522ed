#include "server/capture_request.h"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "base/text.h"
#include "capture/session_folder.h"
#include "store/json_depth.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;
using nlohmann::json;

// A page can be closed with its capture still running, so every capture ends by itself.
constexpr std::chrono::milliseconds kLongest = 1h;
constexpr int kMostRetries = 100;
constexpr size_t kLookUpsAtOnce = 32;

absl::Status ReadInteger(const json& value, int low, int high, int& out) {
  if (!value.is_number_integer() || value.get<double>() < low || value.get<double>() > high) {
    return absl::InvalidArgumentError(
        fmt::format("it must be a whole number from {} to {}", low, high));
  }
  out = value.get<int>();
  return absl::OkStatus();
}

absl::Status ReadTime(const json& value, int low_ms, std::chrono::milliseconds& out) {
  int milliseconds = 0;
  FP_RETURN_IF_ERROR(ReadInteger(value, low_ms, kLongest.count(), milliseconds));
  out = std::chrono::milliseconds(milliseconds);
  return absl::OkStatus();
}

absl::Status ReadText(const json& value, std::string& out) {
  if (!value.is_string()) return absl::InvalidArgumentError("it must be text");
  out = value.get<std::string>();
  return absl::OkStatus();
}

struct PodChoice {
  routes::HostChoice choice;
  std::string kube_namespace;
};

absl::Status ReadField(const std::string& key, const json& value, CapturePlan& plan,
                       PodChoice& pods) {
  if (key == "selector") return ReadText(value, pods.choice.selector);
  if (key == "namespace") return ReadText(value, pods.kube_namespace);
  if (key == "port") return ReadInteger(value, 1, 65535, pods.choice.port);
  if (key == "sample") return ReadInteger(value, 0, 1'000'000, pods.choice.sample);
  ProfileOptions& levels = plan.profile;
  if (key == "duration_ms") return ReadTime(value, 1, plan.duration);
  if (key == "delay_ms") return ReadTime(value, 0, plan.delay);
  if (key == "retries") return ReadInteger(value, 0, kMostRetries, plan.retries);
  if (key == "host_tracer_level") return ReadInteger(value, 0, 3, levels.host_tracer_level);
  if (key == "device_tracer_level") return ReadInteger(value, 0, 1, levels.device_tracer_level);
  if (key == "python_tracer_level") return ReadInteger(value, 0, 1, levels.python_tracer_level);
  if (key == "session_id") {
    FP_RETURN_IF_ERROR(ReadText(value, plan.session_name));
    return plan.session_name.empty() ? absl::OkStatus() : CheckSessionName(plan.session_name);
  }
  if (key != "hosts") return absl::InvalidArgumentError("there is no such setting");
  std::string list;
  FP_RETURN_IF_ERROR(ReadText(value, list));
  FP_ASSIGN_OR_RETURN(plan.hosts, ParseAddressList(list, kDefaultProfilerPort));
  return absl::OkStatus();
}

// What each host stands for: an address itself, and a pod its IP or why it has none.
using Targets = std::vector<absl::StatusOr<Address>>;

absl::StatusOr<AddressResolver> Pin(const std::vector<Address>& hosts, Targets admitted,
                                    const CapturePolicy& policy, const NameResolver& resolve) {
  ConcurrentFor(hosts.size(), kLookUpsAtOnce, [&](size_t i) {
    if (admitted[i].ok()) admitted[i] = policy.Admit(*admitted[i], resolve);
  });
  std::map<std::string, absl::StatusOr<Address>> targets;
  for (size_t i = 0; i < hosts.size(); ++i) {
    if (absl::IsPermissionDenied(admitted[i].status())) return admitted[i].status();
    targets[hosts[i].ToString()] = admitted[i];
  }
  return AddressResolver([targets](const std::string& host) -> absl::StatusOr<std::string> {
    FP_ASSIGN_OR_RETURN(const Address target, targets.at(host));
    return target.ToString();
  });
}

// Makes the pods the plan's hosts.
absl::StatusOr<Targets> TakePods(const std::optional<routes::OwnCluster>& cluster,
                                 const PodChoice& pods, CaptureRequest& request) {
  if (!request.plan.hosts.empty()) {
    return absl::InvalidArgumentError("give hosts or a selector, not both");
  }
  if (!cluster) {
    return absl::InvalidArgumentError(
        "selector: this viewer does not run in a Kubernetes pod. Use fleetprof capture --selector");
  }
  const auto note = [&](const std::string& text) { request.notices.push_back(text); };
  FP_ASSIGN_OR_RETURN(const std::vector<routes::Host> found,
                      routes::FindPods(cluster->PodsIn(pods.kube_namespace), pods.choice, note));
  Targets targets;
  for (const routes::Host& pod : found) {
    request.plan.hosts.push_back(pod.address);
    targets.emplace_back(Address{pod.ip, pod.address.port});
    if (!pod.problem.ok()) targets.back() = pod.problem;
  }
  return targets;
}

}  // namespace

absl::StatusOr<CaptureRequest> ParseCaptureRequest(
    std::string_view body, const CapturePolicy& policy, const NameResolver& resolve,
    const std::optional<routes::OwnCluster>& cluster) {
  FP_RETURN_IF_ERROR(CheckJsonDepth("the body", body));
  const json fields = json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (!fields.is_object()) return absl::InvalidArgumentError("the body must be a JSON object");
  CaptureRequest request;
  CapturePlan& plan = request.plan;
  PodChoice pods;
  for (const auto& [key, value] : fields.items()) {
    FP_RETURN_IF_ERROR(WithContext(key, ReadField(key, value, plan, pods)));
  }
  RemoveDuplicates(plan.hosts);
  Targets targets(plan.hosts.begin(), plan.hosts.end());
  const bool by_selector = !Trim(pods.choice.selector).empty();
  if (by_selector) {
    FP_ASSIGN_OR_RETURN(targets, TakePods(cluster, pods, request));
  } else if (plan.hosts.empty()) {
    return absl::InvalidArgumentError("hosts: give at least one address");
  } else if (fields.contains("namespace") || fields.contains("port") || fields.contains("sample")) {
    return absl::InvalidArgumentError("namespace, port and sample go with a selector");
  }
  absl::StatusOr<AddressResolver> pinned = Pin(plan.hosts, std::move(targets), policy, resolve);
  FP_RETURN_IF_ERROR(WithContext(by_selector ? "selector" : "hosts", pinned.status()));
  plan.resolver = *std::move(pinned);
  return request;
}

}  // namespace fleetprof

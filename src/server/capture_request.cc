#include "server/capture_request.h"

#include <fmt/core.h>

#include <map>
#include <nlohmann/json.hpp>

#include "base/parallel.h"
#include "capture/session_folder.h"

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

absl::Status ReadField(const std::string& key, const json& value, CapturePlan& plan) {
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

absl::StatusOr<AddressResolver> Pin(const std::vector<Address>& hosts, const CapturePolicy& policy,
                                    const NameResolver& resolve) {
  std::vector<absl::StatusOr<Address>> admitted(hosts.size());
  ConcurrentFor(hosts.size(), kLookUpsAtOnce,
                [&](size_t i) { admitted[i] = policy.Admit(hosts[i], resolve); });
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

}  // namespace

absl::StatusOr<CapturePlan> ParseCaptureRequest(std::string_view body, const CapturePolicy& policy,
                                                const NameResolver& resolve) {
  const json request = json::parse(body, nullptr, /*allow_exceptions=*/false);
  if (!request.is_object()) return absl::InvalidArgumentError("the body must be a JSON object");
  CapturePlan plan;
  for (const auto& [key, value] : request.items()) {
    FP_RETURN_IF_ERROR(WithContext(key, ReadField(key, value, plan)));
  }
  if (plan.hosts.empty()) return absl::InvalidArgumentError("hosts: give at least one address");
  RemoveDuplicates(plan.hosts);
  FP_ASSIGN_OR_RETURN(plan.resolver, Pin(plan.hosts, policy, resolve));
  return plan;
}

}  // namespace fleetprof

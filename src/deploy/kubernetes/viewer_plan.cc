#include "deploy/kubernetes/viewer_plan.h"

#include <algorithm>
#include <functional>
#include <map>

#include "base/number.h"
#include "base/random.h"
#include "base/text.h"
#include "deploy/zone.h"

namespace fleetprof::deploy::kubernetes {
namespace {

using Setter = std::function<absl::Status(const std::string& value)>;

Setter Checked(std::string& out, absl::Status (*check)(std::string_view)) {
  return [&out, check](const std::string& value) { return check(out = value); };
}

absl::Status AnyText(std::string_view) { return absl::OkStatus(); }

absl::Status SetPort(uint16_t& port, const std::string& value) {
  constexpr uint16_t kFirstUnprivileged = 1024;
  port = NumberIn<uint16_t>(value).value_or(0);
  if (port >= kFirstUnprivileged) return absl::OkStatus();
  return absl::InvalidArgumentError("the viewer is not root, so give a port from 1024 to 65535");
}

std::map<std::string, Setter> SettersOf(ViewerPlan& plan) {
  Workload& workload = plan.workload;
  return {
      {"--namespace", Checked(plan.kube_namespace, CheckName)},
      {"--service-account-name", Checked(workload.service_account, CheckName)},
      {"--tensorboard-image", Checked(workload.base_image, AnyText)},
      {"--base-image", Checked(workload.base_image, AnyText)},
      {"--pod-port", std::bind_front(SetPort, std::ref(plan.port))},
      {"--pod-memory", Checked(workload.memory, CheckMemory)},
      {"--region", Checked(plan.region, CheckLabelValue)},
      {"--xprofiler-version", Checked(plan.xprofiler_version, CheckLabelValue)},
      {"--tensorboard-plugin-profile-version", Checked(plan.plugin_version, CheckLabelValue)},
      {"--unique-id",
       [&plan](const std::string& value) { return CheckName(plan.name = "xprofiler-" + value); }},
      {"--shareable-url",
       [&plan](const std::string& value) {
         plan.shareable = value == "yes";
         return value == "yes" || value == "no" ? absl::OkStatus()
                                                : absl::InvalidArgumentError("give yes or no");
       }},
      {"--capture-namespaces",
       [&plan](const std::string& value) {
         for (const std::string_view name : Split(value, ", ")) {
           FP_RETURN_IF_ERROR(CheckName(plan.capture_namespaces.emplace_back(name)));
         }
         return absl::OkStatus();
       }},
  };
}

absl::Status ApplyExtras(const Words& extras, ViewerPlan& plan, Words& unused) {
  const std::map<std::string, Setter> setters = SettersOf(plan);
  for (const std::string& extra : extras) {
    const size_t equals = FlagName(extra).size();
    std::string name = extra.substr(0, equals);
    std::ranges::replace(name, '_', '-');
    const auto setter = setters.find(name);
    if (setter == setters.end()) {
      unused.push_back(extra.substr(0, equals) + " has no effect with --gke.");
      continue;
    }
    if (equals + 1 >= extra.size()) return absl::InvalidArgumentError(name + " needs a value");
    FP_RETURN_IF_ERROR(WithContext(name, setter->second(extra.substr(equals + 1))));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ViewerPlan> PlanViewer(const CreateRequest& request, const ProviderContext& context,
                                      Words& unused) {
  ViewerPlan plan{.id = RandomId(),
                  .kube_namespace = Cluster::Chosen(context).kube_namespace(),
                  .workload = {.directory = request.log_directory, .image = request.image},
                  .zone = request.zone,
                  .region = RegionOf(request.zone)};
  FP_RETURN_IF_ERROR(WithContext("--zone", CheckLabelValue(plan.zone)));
  FP_RETURN_IF_ERROR(WithContext("--namespace", CheckName(plan.kube_namespace)));
  FP_RETURN_IF_ERROR(ApplyExtras(context.extras, plan, unused));
  FP_RETURN_IF_ERROR(CheckWorkload(plan.workload));
  if (!request.image.empty() && plan.workload.base_image != hosting::kStockImage) {
    unused.emplace_back("A base image has no effect with --image, which holds the program.");
  }

  if (!plan.name.empty() && !request.name.empty()) {
    unused.emplace_back("--vm-name has no effect with --unique-id, which makes the name.");
  }
  if (plan.name.empty()) plan.name = request.name;
  if (plan.name.empty()) plan.name = NewInstanceName("xprofiler-");
  FP_RETURN_IF_ERROR(WithContext("--vm-name", CheckName(plan.name)));
  if (plan.name.front() <= '9') {
    return absl::InvalidArgumentError("--vm-name: a Service's name must start with a letter");
  }
  return plan;
}

}  // namespace fleetprof::deploy::kubernetes

#include "deploy/compute/vms.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"
#include "deploy/zone.h"
#include "store/json_node.h"

namespace fleetprof::deploy::compute {
namespace {

constexpr std::array<std::string_view, 5> kFlagsForEveryCall = {
    "--access-token-file", "--account", "--billing-project", "--configuration",
    "--impersonate-service-account"};

bool IsForEveryCall(const std::string& extra) {
  return std::ranges::count(kFlagsForEveryCall, FlagName(extra)) > 0;
}

std::string DirectoryOf(const JsonNode& vm) {
  for (const JsonNode& item : vm["metadata"]["items"].Items()) {
    if (item["key"].Text() == hosting::kLogDirectoryKey) return item["value"].Text();
  }
  // Old releases kept it in a label, which can hold no slash.
  const std::string path = vm["labels"][hosting::kLogDirectoryKey].Text();
  return path.empty() ? "" : "gs://" + absl::StrReplaceAll(path, {{"--slash--", "/"}});
}

std::string StatusOf(const std::string& vm_status, const Instance& instance) {
  if (vm_status == "PROVISIONING" || vm_status == "STAGING") return "starting";
  if (vm_status == "TERMINATED") return "stopped";
  if (vm_status != "RUNNING") return ToLower(vm_status);
  // `xprofiler` adds the label of the URL once its viewer is up, unless it was interrupted.
  return instance.made_by_xprofiler && !instance.url.empty() ? "running" : "unknown";
}

}  // namespace

std::string ProxyUrl(std::string_view backend, const std::string& zone) {
  return fmt::format("https://{}-dot-{}.notebooks.googleusercontent.com", backend, RegionOf(zone));
}

absl::StatusOr<std::vector<Instance>> ParseVms(const std::string& json) {
  const JsonNode list = JsonNode::Parse(json);
  if (!list.IsArray()) {
    return absl::DataLossError("gcloud did not print a list of VMs. -v shows what it printed");
  }
  std::vector<Instance> instances;
  for (const JsonNode& vm : list.Items()) {
    const std::string zone_url = vm["zone"].Text();
    Instance instance{.platform = Platform::kCompute,
                      .name = vm["name"].Text(),
                      .log_directory = DirectoryOf(vm),
                      .zone = zone_url.substr(zone_url.rfind('/') + 1),
                      .made_by_xprofiler = !vm["labels"][std::string(kFormatLabel)].exists()};
    while (instance.log_directory.ends_with('/')) instance.log_directory.pop_back();
    if (instance.log_directory.empty()) continue;
    const std::string backend = vm["labels"][std::string(kBackendLabel)].Text();
    if (!backend.empty()) instance.url = ProxyUrl(backend, instance.zone);
    instance.status = StatusOf(vm["status"].Text("UNKNOWN"), instance);
    instances.push_back(std::move(instance));
  }
  return instances;
}

Vms::Vms(const ProviderContext& context) : context_(context), gcloud_(context.tools) {}

Vms Vms::Uninterruptible() const {
  ProviderContext context = context_;
  context.tools.cancelled = nullptr;
  return Vms(context);
}

Words Vms::ExtrasFor(ProviderContext::Command command) const {
  Words extras = context_.command == command ? context_.extras : Words();
  std::erase_if(extras, IsForEveryCall);
  return extras;
}

Words Vms::WithCommonWords(Words words) const {
  words.insert(words.begin(), "compute");
  std::ranges::copy_if(context_.extras, std::back_inserter(words), IsForEveryCall);
  return words;
}

Subprocess Vms::Call(Words words) const { return gcloud_.Call(WithCommonWords(std::move(words))); }

Subprocess Vms::SshCall(Words words, const Words& ssh_arguments) const {
  return gcloud_.SshCall(WithCommonWords(std::move(words)), ssh_arguments);
}

absl::StatusOr<std::string> Vms::Run(const Subprocess& call, std::string_view permission) const {
  FP_ASSIGN_OR_RETURN(SubprocessResult result, gcloud_.Try(call));
  if (result.exit_status == 0) return std::move(result.out);
  // After a usage error comes a page of help.
  const bool misused = result.exit_status == 2;
  if (misused) result.err.resize(std::min(result.err.size(), result.err.find("\nUsage: ")));
  const absl::Status error = ToolError(call, result);
  if (misused) return absl::InvalidArgumentError(MessageOf(error));
  if (!absl::IsPermissionDenied(error)) return error;
  return absl::PermissionDeniedError(
      fmt::format("{}. Check the account and project in `gcloud config list`; this step needs {}",
                  MessageOf(error), permission));
}

absl::StatusOr<std::vector<Instance>> Vms::List(const ListRequest& request) const {
  std::string filter = fmt::format("(name:(xprof)) OR (labels.{}:(*))", kVersionLabel);
  if (!request.filters.empty()) {
    filter = fmt::format("({}) AND ({})", filter, fmt::join(request.filters, ") AND ("));
  }
  Words words = {"instances", "list", "--filter=" + filter,
                 "--format=json(name,zone,status,labels,metadata.items)"};
  if (!request.zones.empty())
    words.push_back(fmt::format("--zones={}", fmt::join(request.zones, ",")));
  for (const std::string& extra : ExtrasFor(ProviderContext::Command::kList)) {
    if (FlagName(extra) == "--format" || FlagName(extra) == "--uri") {
      return absl::InvalidArgumentError(extra + " would hide the VMs from fleetprof: use --json");
    }
    words.push_back(extra);
  }
  const absl::StatusOr<std::string> json = Run(Call(std::move(words)), "compute.instances.list");
  if (!json.ok()) return WithContext("cannot list the VMs", json.status());
  return ParseVms(*json);
}

absl::StatusOr<std::optional<hosting::VmReport>> Vms::Report(const Instance& vm) const {
  const absl::StatusOr<std::string> json =
      Run(Call({"instances", "get-guest-attributes", vm.name, "--zone=" + vm.zone,
                fmt::format("--query-path={}/", hosting::kReportNamespace), "--format=json"}),
          "compute.instances.getGuestAttributes");
  if (absl::IsNotFound(json.status())) return std::nullopt;
  if (!json.ok()) return json.status();
  for (const JsonNode& item : JsonNode::Parse(*json).Items()) {
    if (item["key"].Text() == hosting::kReportKey)
      return hosting::ParseVmReport(item["value"].Text());
  }
  return std::nullopt;
}

absl::Status Vms::Delete(const std::string& zone, const Words& names) const {
  Words words = {"instances", "delete", "--quiet", "--zone=" + zone};
  std::ranges::copy(names, std::back_inserter(words));
  std::ranges::copy(ExtrasFor(ProviderContext::Command::kDelete), std::back_inserter(words));
  Subprocess call = Call(std::move(words));
  call.timeout = std::chrono::minutes(15);
  if (context_.dry_run) {
    context_.show_plan(CommandText(call.arguments));
    return absl::OkStatus();
  }
  context_.progress->PrintLine(fmt::format("Deleting {}...", fmt::join(names, ", ")));
  return Run(call, "compute.instances.delete").status();
}

}  // namespace fleetprof::deploy::compute

#include "cli/job_flags.h"

#include <fmt/core.h>

#include <cstdio>
#include <set>
#include <utility>

#include "base/text.h"
#include "cli/flag_values.h"

namespace fleetprof::cli {
namespace {

namespace kubernetes = deploy::kubernetes;

constexpr const char* kAccountFlag = "--service-account-name";

absl::Status CheckImage(std::string_view text) {
  return text.empty() ? absl::InvalidArgumentError("it is empty") : absl::OkStatus();
}

FlagParser Checked(absl::Status (*check)(std::string_view), std::string* out) {
  return [check, out](const std::string& text) { return check(*out = text); };
}

}  // namespace

std::vector<Flag> JobFlags::Flags(const std::string& usual_account) {
  kubernetes::Workload& workload = plan_.workload;
  std::vector<Flag> flags = {
      {"--image", "IMAGE", "An image that holds fleetprof, for the Job",
       Checked(CheckImage, &workload.image)},
      {"--base-image", "IMAGE", "Or one with bash and curl, to run this very program on",
       Checked(CheckImage, &workload.base_image)},
      {kAccountFlag, "NAME", fmt::format("The Job's (default {})", usual_account),
       Checked(kubernetes::CheckName, &workload.service_account)},
      {"--pod-memory", "SIZE", "For each of the Job's pods (default 2Gi)",
       Checked(kubernetes::CheckMemory, &workload.memory)},
      {"--start-timeout", "TIME", "How long the Job may wait for a pod (default 5m)",
       PositiveDuration(&plan_.start_timeout)}};
  for (Flag& flag : flags) flag = Recorded(flag, &typed_[flag.names]);
  return flags;
}

absl::Status JobFlags::Refuse(std::string_view remedy) const {
  for (const auto& [name, text] : typed_) {
    if (text.empty()) continue;
    return absl::InvalidArgumentError(fmt::format("{} is for a Job, {}", name, remedy));
  }
  return absl::OkStatus();
}

bool JobFlags::names_account() const { return !typed_.at(kAccountFlag).empty(); }

absl::StatusOr<kubernetes::JobPlan> JobFlags::Plan(const Location& directory,
                                                   Words arguments) const {
  if (!plan_.workload.image.empty() && !typed_.at("--base-image").empty()) {
    return absl::InvalidArgumentError("give --image or --base-image, not both");
  }
  kubernetes::JobPlan plan = plan_;
  plan.workload.directory = directory;
  plan.arguments = std::move(arguments);
  FP_RETURN_IF_ERROR(kubernetes::CheckWorkload(plan.workload));
  return plan;
}

kubernetes::JobConsole JobOnTerminal(Progress& progress, std::function<int()> interrupts) {
  return {.print_result =
              [&progress](std::string_view line) {
                progress.Clear();
                fmt::print("{}\n", ToPrintable(line));
                std::fflush(stdout);
              },
          .interrupts = std::move(interrupts)};
}

Exit ExitOfJob(const kubernetes::JobStatuses& statuses) {
  std::set<Exit> exits;
  for (const std::optional<int>& status : statuses) {
    exits.insert(status ? static_cast<Exit>(*status) : Exit::kFailed);
  }
  if (exits.size() == 1) return *exits.begin();
  return exits.empty() ? Exit::kDone : Exit::kPartial;
}

}  // namespace fleetprof::cli

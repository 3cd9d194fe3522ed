#include "cli/capture_in_cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

namespace fleetprof::cli {

namespace kubernetes = deploy::kubernetes;

absl::StatusOr<kubernetes::JobPlan> PlanInCluster(const std::string& command,
                                                  const CaptureFlags& flags,
                                                  const CapturePlan& plan,
                                                  const routes::HostChoice& choice,
                                                  const Words& more) {
  const Location log_directory = plan.log_directory.Parent();
  Words words = {command, "--orchestrator=gke", "--route=direct"};
  const auto add = [&](std::string_view name, const auto& value) {
    words.push_back(fmt::format("--{}={}", name, value));
  };
  add("log-directory", log_directory.text());
  add("port", choice.port);
  add("duration", plan.duration.count());
  add("delay", plan.delay.count());
  add("timeout", plan.timeout.count());
  add("connect-timeout", plan.connect_timeout.count());
  if (command == "capture") add("retries", plan.retries);
  add("host-tracer-level", plan.profile.host_tracer_level);
  add("device-tracer-level", plan.profile.device_tracer_level);
  add("python-tracer-level", plan.profile.python_tracer_level);
  if (!plan.session_name.empty()) add("session-id", plan.session_name);
  if (!choice.selector.empty()) add("selector", choice.selector);
  if (choice.sample > 0) add("sample", choice.sample);
  for (const std::string& option : flags.options) add("option", option);
  if (!flags.framework.empty()) add("framework", flags.framework);
  if (flags.json) words.emplace_back("--json");
  std::ranges::copy(more, std::back_inserter(words));
  if (!choice.names.empty()) words.emplace_back("--hosts");
  for (const Address& name : choice.names) words.push_back(name.ToString());

  FP_ASSIGN_OR_RETURN(kubernetes::JobPlan planned,
                      flags.route.job().Plan(log_directory, std::move(words)));
  planned.lists_pods = true;
  planned.finishes_on_interrupt = true;
  return planned;
}

absl::StatusOr<kubernetes::Cluster> PlaceBeside(std::span<const routes::Host> hosts,
                                                const JobFlags& job,
                                                const deploy::ProviderContext& context,
                                                kubernetes::Workload& workload) {
  const auto host =
      std::ranges::find_if(hosts, [](const routes::Host& each) { return each.problem.ok(); });
  if (host == hosts.end()) {
    return WithContext(hosts.front().address.host, hosts.front().problem);
  }
  FP_ASSIGN_OR_RETURN(
      const std::vector<JsonNode> pods,
      kubernetes::Cluster(context, context.tools.kube_namespace).Get({"pod", host->resource}));
  if (pods.empty()) return absl::NotFoundError(host->resource + " has gone. Try again");
  if (!job.names_account()) {
    workload.service_account = pods.front()["spec"]["serviceAccountName"].Text("default");
  }
  return kubernetes::Cluster(context, pods.front()["metadata"]["namespace"].Text());
}

absl::StatusOr<Exit> RunCaptureJob(kubernetes::JobPlan plan, const JobFlags& job,
                                   std::span<const routes::Host> hosts, const ToolOptions& tools,
                                   TerminalObserver& observer) {
  const deploy::ProviderContext context{.tools = tools, .progress = &observer.progress()};
  FP_ASSIGN_OR_RETURN(const kubernetes::Cluster cluster,
                      PlaceBeside(hosts, job, context, plan.workload));
  FP_ASSIGN_OR_RETURN(const kubernetes::JobStatuses statuses,
                      RunJob(std::move(plan), cluster, JobOnTerminal(observer.progress(), [&] {
                               return observer.Interrupts();
                             })));
  if (statuses.front()) return ExitOfJob(statuses);
  return absl::AbortedError(
      "the Job did not finish. What it stored until then is kept; `fleetprof sessions` shows it");
}

}  // namespace fleetprof::cli

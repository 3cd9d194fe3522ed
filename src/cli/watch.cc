#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdio>
#include <iterator>
#include <mutex>
#include <nlohmann/json.hpp>

#include "base/size.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/capture_in_cluster.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/memory_flag.h"
#include "cli/watch_output.h"
#include "deploy/kubernetes/watcher.h"
#include "store/digests.h"
#include "watch/watcher.h"

namespace fleetprof::cli {
namespace {

constexpr double kUsualMaxCost = 0.01;

struct WatchFlags {
  CaptureFlags capture;
  watch::WatchPlan plan;
  std::optional<Address> metrics;
  std::string on_alert;
  std::string on_recovery;
  std::map<std::string, std::string> typed;  // By flag. Empty unless it was given.

  bool Has(const std::string& flag) const { return !typed.at(flag).empty(); }
};

// "worker0-3f2a91": the same for the same hosts, so that the same command carries on. It is also
// fit to name a Deployment.
std::string NameFromHosts(const routes::RouteRequest& request) {
  constexpr size_t kLongestWord = 24;
  const routes::HostChoice& choice = request.choice;
  std::set<std::string> hosts;
  for (const Address& host : choice.names) hosts.insert(host.ToString());
  std::string word = ToLower(hosts.empty() ? choice.selector : std::ranges::min(choice.names).host);
  std::ranges::replace_if(word, [](char c) { return !absl::ascii_isalnum(c); }, '-');
  word = fmt::format("{}", fmt::join(Split(word.substr(0, kLongestWord), "-"), "-"));
  const std::string all = fmt::format("{} {} {} {}", fmt::join(hosts, " "), choice.selector,
                                      request.zone, request.tools.kube_namespace);
  return fmt::format("{}{}{}", word, word.empty() ? "" : "-", ToHex(Sha256(all)).substr(0, 6));
}

absl::StatusOr<watch::WatchPlan> PlanOf(const WatchFlags& flags) {
  watch::WatchPlan plan = flags.plan;
  FP_ASSIGN_OR_RETURN(plan.capture, flags.capture.Plan());
  plan.name = plan.capture.session_name;
  plan.pacing.window = plan.capture.duration;
  if (plan.pacing.window.count() == 0)
    return absl::InvalidArgumentError("--duration: a watcher's window needs an end, such as 2s");
  if (plan.pacing.max_cost == 0.0)
    return absl::InvalidArgumentError("--max-cost: it must be above 0");
  if (!flags.Has("--every") && !flags.Has("--max-cost")) plan.pacing.max_cost = kUsualMaxCost;
  if (flags.capture.route.in_cluster()) return plan;
  FP_RETURN_IF_ERROR(flags.capture.route.job().Refuse("or with --in-cluster for a Deployment"));
  return plan;
}

absl::Status CheckForDeployment(const WatchFlags& flags, const std::string& name) {
  FP_RETURN_IF_ERROR(flags.capture.route.CheckForJob());
  FP_RETURN_IF_ERROR(
      RefuseGiven({{"--windows", flags.Has("--windows")}, {"--new-baseline", flags.plan.forgets}},
                  "is not for a Deployment, whose pod may start many times"));
  FP_RETURN_IF_ERROR(RefuseGiven({{"--metrics", flags.Has("--metrics")}},
                                 "is not for a Deployment, which always serves them"));
  return WithContext("--name", deploy::kubernetes::CheckName("fleetprof-watch-" + name));
}

absl::StatusOr<Exit> WatchInCluster(const WatchFlags& flags, const watch::WatchPlan& plan,
                                    const routes::RouteRequest& request,
                                    TerminalObserver& terminal) {
  if (const absl::Status fit = CheckForDeployment(flags, plan.name); !fit.ok())
    return Fail(fit, Exit::kUsage);
  Words more = {fmt::format("--metrics=0.0.0.0:{}", deploy::kubernetes::kWatcherMetricsPort)};
  for (const auto& [flag, text] : flags.typed) {
    if (!text.empty()) more.push_back(fmt::format("{}={}", flag, text));
  }
  CapturePlan capture = plan.capture;
  capture.session_name = plan.name;
  auto job = PlanInCluster("watch", flags.capture, capture, request.choice, more);
  if (!job.ok()) return Fail(job.status(), Exit::kUsage);
  FP_ASSIGN_OR_RETURN(
      const std::unique_ptr<routes::JobRoutes> found,
      routes::JobRoutes::Find(request, [&](const auto& text) { terminal.OnNotice(text); }));
  const deploy::ProviderContext context{.tools = request.tools, .progress = &terminal.progress()};
  FP_ASSIGN_OR_RETURN(
      const deploy::kubernetes::Cluster cluster,
      PlaceBeside(found->hosts(), flags.capture.route.job(), context, job->workload));
  FP_RETURN_IF_ERROR(DeployWatcher(*std::move(job), plan.name, cluster));
  return Exit::kDone;
}

absl::StatusOr<Exit> WatchHere(const WatchFlags& flags, const watch::WatchPlan& plan,
                               TerminalObserver& terminal) {
  watch::Metrics metrics(plan.name);
  MetricsService service(metrics);
  std::unique_ptr<BackgroundServer> server;
  if (flags.metrics) {
    auto started = BackgroundServer::Start(flags.metrics->host, flags.metrics->port, service);
    FP_RETURN_IF_ERROR(WithContext("--metrics", started.status()));
    server = *std::move(started);
    terminal.OnNotice(fmt::format("Metrics are at http://{}/metrics.", flags.metrics->ToString()));
  }
  terminal.OnNotice(fmt::format(
      "Watching as {}, {}.", plan.name,
      plan.pacing.every.count() == 0
          ? "back to back"
          : "every " + FormatMilliseconds(static_cast<double>(plan.pacing.every.count()))));

  Hooks hooks(terminal.progress());
  MissingHostNotices missing(terminal);
  bool any_answered = false;
  const auto tell = [&](const watch::Record& record) {
    any_answered = any_answered || record.state != watch::State::kUnreachable;
    metrics.Add(record);
    missing.Add(record.reading);
    const std::string text =
        flags.capture.json ? Dump(RecordJson(record)) + "\n" : WindowAsText(record);
    std::fwrite(text.data(), 1, text.size(), stdout);
    std::fflush(stdout);
    for (const watch::Recovery& each : record.recovered)
      hooks.Run("--on-recovery", flags.on_recovery, RecoveryJson(record, each));
    if (record.alert) hooks.Run("--on-alert", flags.on_alert, AlertJson(record));
  };
  // As in `watch | head`, it ends when its reader has.
  const auto stopped = [&] { return terminal.Interrupts() > 0 || std::ferror(stdout) != 0; };
  FP_RETURN_IF_ERROR(
      watch::Watch(plan, {stopped, std::bind_front(&TerminalObserver::OnNotice, &terminal), tell}));
  return any_answered || stopped() ? Exit::kDone : Exit::kFailed;
}

absl::StatusOr<Exit> WatchOnTerminal(const WatchFlags& flags, watch::WatchPlan plan) {
  const RouteFlags& route = flags.capture.route;
  TerminalObserver terminal(flags.capture.framework);
  if (flags.Has("--retries"))
    terminal.OnNotice("--retries has no effect: a watcher judges an empty window too.");
  routes::RouteRequest request =
      route.Request(plan.capture, flags.capture.hosts.port(), terminal.progress());
  request.tools.cancelled = [&] { return terminal.Interrupts() > 0; };
  if (plan.name.empty()) plan.name = NameFromHosts(request);
  if (route.in_cluster()) return WatchInCluster(flags, plan, request, terminal);

  // Each listing would say the same.
  std::mutex mutex;
  std::set<std::string> said;
  watch::NamedHosts named(request, [&](const std::string& text) {
    const std::lock_guard lock(mutex);
    if (said.insert(text).second) terminal.OnNotice(text);
  });
  if (route.ByName()) {
    plan.named_hosts = &named;
  } else {
    routes::KeepSample(plan.capture.hosts, route.sample());
  }
  return WatchHere(flags, plan, terminal);
}

Exit RunWatch(const WatchFlags& flags) {
  const absl::StatusOr<watch::WatchPlan> plan = PlanOf(flags);
  if (!plan.ok()) return Fail(plan.status(), Exit::kUsage);
  const absl::StatusOr<Exit> exit = WatchOnTerminal(flags, *plan);
  return exit.ok() ? *exit : Fail(exit.status());
}

FlagParser MetricsAddress(std::optional<Address>* out) {
  return [out](const std::string& text) -> absl::Status {
    const bool is_port = std::ranges::all_of(text, absl::ascii_isdigit);
    FP_ASSIGN_OR_RETURN(*out, Address::Parse(is_port ? "127.0.0.1:" + text : text,
                                             deploy::kubernetes::kWatcherMetricsPort));
    if ((*out)->host == "localhost") (*out)->host = "127.0.0.1";
    if ((*out)->IsNumeric()) return absl::OkStatus();
    return absl::InvalidArgumentError("give a port, or an IP address and a port: 0.0.0.0:9464");
  };
}

std::vector<Flag> OwnFlags(WatchFlags& flags) {
  watch::WatchPlan& plan = flags.plan;
  const auto set_size = [&plan](const std::string& text) -> absl::Status {
    FP_ASSIGN_OR_RETURN(plan.keep_bytes, ParseSize(text));
    return absl::OkStatus();
  };
  const auto command = [](std::string* out) {
    return [out](const std::string& text) { return *out = text, absl::OkStatus(); };
  };
  std::vector<Flag> own = {
      {"--every", "TIME", "From one window to the next (default 1m); 0 is back to back",
       Duration(&plan.pacing.every)},
      {"--max-cost", "PERCENT",
       "Wait longer to cost the job less (default 1%, unless --every is given)",
       Percentage(&plan.pacing.max_cost)},
      {"--keep", "SIZE", "Delete its own oldest sessions and history above this (default 10G)",
       set_size},
      {"--on-alert", "COMMAND", "A shell command that gets each alert as JSON on standard input",
       command(&flags.on_alert)},
      {"--on-recovery", "COMMAND", "The same for each recovery", command(&flags.on_recovery)},
      {"--metrics", "[ADDRESS:]PORT", "Serve Prometheus metrics, on 127.0.0.1 by default",
       MetricsAddress(&flags.metrics)},
      {"--windows", "N", "End after this many", IntegerIn(1, INT_MAX, &plan.windows)},
      MemoryLimitFlag()};
  for (Flag& flag : own) flag = Recorded(flag, &flags.typed[flag.names]);
  own.push_back({"--new-baseline", "", "Forget what an earlier run learnt", &plan.forgets});
  return own;
}

// Those that mean something a little different here.
void Reword(Flag& flag, WatchFlags& flags) {
  static const std::map<std::string_view, std::string_view> kHelp = {
      {"-l,--log-directory", "Where its sessions and history are kept: a folder, gs:// or s3://"},
      {"-d,--duration", "The shortest window (default 2s); it grows to hold long steps"},
      {"--delay", "Wait this long before the first window"},
      {"--timeout", "Wait this long for traces after a window (default 2m)"},
      {"--retries", "It has no effect here"},
      {"--session-id", "Runs of one name share a history (default: from the hosts)"},
      {"--json", "Print a line of JSON for each window"},
      {"--in-cluster", "Watch from a Deployment beside the pods, and return"},
      {"--image", "An image that holds fleetprof, for the Deployment"},
      {"--service-account-name", "The Deployment's (default the pods')"},
      {"--pod-memory", "For the Deployment's pod (default 2Gi)"},
      {"--start-timeout", "How long to wait for that pod (default 5m)"}};
  if (const auto help = kHelp.find(flag.names); help != kHelp.end()) flag.help = help->second;
  if (flag.names == "--retries") flag = Recorded(flag, &flags.typed[flag.names]);
  if (flag.names == "--session-id") flag.names = "--session-id,--name";
}

}  // namespace

Command WatchCommand() {
  const auto flags = std::make_shared<WatchFlags>();
  // A frozen host must not keep the alert waiting.
  flags->capture.typed.timeout = std::chrono::minutes(2);
  std::vector<Flag> all = flags->capture.Flags();
  for (Flag& flag : all) Reword(flag, *flags);
  const std::vector<Flag> own = OwnFlags(*flags);
  all.insert(std::ranges::find(all, "-d,--duration", &Flag::names), own.begin(), own.end());
  return {.name = "watch",
          .summary = "Watch a running job, and keep the moment when it goes slow",
          .example = "fleetprof watch -l logs -n worker0 worker1 --on-alert ./page-me",
          .flags = std::move(all),
          .run = [flags] { return RunWatch(*flags); }};
}

}  // namespace fleetprof::cli

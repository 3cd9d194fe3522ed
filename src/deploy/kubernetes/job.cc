#include "deploy/kubernetes/job.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "base/random.h"
#include "base/text.h"
#include "base/time.h"
#include "deploy/kubernetes/job_manifests.h"
#include "deploy/kubernetes/pod_log.h"
#include "deploy/kubernetes/pod_state.h"

namespace fleetprof::deploy::kubernetes {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

size_t ShardOf(const JsonNode& pod) {
  const JsonNode notes = pod["metadata"]["annotations"];
  return notes["batch.kubernetes.io/job-completion-index"].Count().value_or(0);
}

class JobRun {
 public:
  JobRun(JobPlan plan, const Cluster& cluster, const JobConsole& console)
      : plan_(std::move(plan)),
        cluster_(cluster),
        console_(console),
        name_(fmt::format("fleetprof-{}-{}", plan_.arguments.front(), RandomId().substr(0, 10))),
        statuses_(std::max(plan_.shards, 1)) {}

  absl::StatusOr<JobStatuses> Run() {
    absl::Status status = Submit();
    if (status.ok() && cluster_.context().dry_run) return JobStatuses();
    if (status.ok()) status = Watch();
    Delete();
    if (refused_ || TellsOfRefusal(MessageOf(status))) {
      cluster_.Note(AccessAdvice(plan_.workload, cluster_.ForCleanUp()));
    }
    if (absl::IsCancelled(status)) return absl::CancelledError("interrupted");
    FP_RETURN_IF_ERROR(status);
    return statuses_;
  }

 private:
  absl::Status Submit() {
    const std::string& where = cluster_.kube_namespace();
    const absl::StatusOr<std::string> uid = cluster_.Create(JobManifest(plan_, where, name_));
    may_exist_ =
        uid.ok() || absl::IsCancelled(uid.status()) || absl::IsDeadlineExceeded(uid.status());
    FP_RETURN_IF_ERROR(WithContext("cannot create the Job", uid.status()));
    if (plan_.lists_pods) {
      FP_RETURN_IF_ERROR(
          WithContext("cannot let the Job list pods",
                      cluster_.Create(JobRightsManifests(plan_, where, name_, *uid)).status()));
      FP_RETURN_IF_ERROR(cluster_.Change(
          {"patch", "job", name_, "--type=merge", R"(--patch={"spec":{"suspend":false}})"}));
    }
    if (cluster_.context().dry_run) return absl::OkStatus();
    cluster_.Note(fmt::format("Running as the Job {} in {}, with the service account {}.", name_,
                              where, plan_.workload.service_account));
    return absl::OkStatus();
  }

  void Delete() {
    if (!std::exchange(may_exist_, false)) return;
    const Words words = {"delete", "job", name_, "--ignore-not-found", "--wait=false"};
    const absl::Status deleted = cluster_.ForCleanUp().Change(words);
    if (deleted.ok()) return;
    cluster_.Note(fmt::format("The Job remains. `{}` removes it.", cluster_.Typed(words)));
  }

  absl::Status Watch() {
    const Clock::time_point began = active_ = Clock::now();
    for (;;) {
      // The Job is listed first, so if it has ended, the pods show how.
      FP_ASSIGN_OR_RETURN(
          const std::vector<JsonNode> objects,
          cluster_.Watch({"jobs,pods", fmt::format("--selector={}={}", kJobLabel, name_)}));
      if (objects.empty() || objects.front()["kind"].Text() != "Job") {
        return absl::AbortedError("something else has deleted the Job " + name_);
      }
      waiting_for_ = "waiting for a pod";
      for (const JsonNode& pod : std::span(objects).subspan(1)) FP_RETURN_IF_ERROR(Look(pod));
      const size_t open = std::ranges::count(statuses_, std::optional<int>());
      if (open == 0 || ConditionOf(objects.front(), "Failed").exists() ||
          ConditionOf(objects.front(), "Complete").exists()) {
        return absl::OkStatus();
      }
      if (objects.size() == 1 && Clock::now() - began > 1s) FP_RETURN_IF_ERROR(CheckRefusals());
      FP_RETURN_IF_ERROR(ShowProgress(open));
      FP_RETURN_IF_ERROR(cluster_.Pause(began));
    }
  }

  absl::Status ShowProgress(size_t open) const {
    if (Clock::now() - active_ > plan_.start_timeout) {
      return absl::DeadlineExceededError(fmt::format(
          "no pod of the Job has run for {}: {}. --start-timeout gives it longer",
          FormatMilliseconds(static_cast<double>(plan_.start_timeout.count())), waiting_for_));
    }
    cluster_.context().progress->Update(
        plan_.shards > 0 ? fmt::format("{} of {} done; {}", statuses_.size() - open,
                                       CountOf(statuses_.size(), "shard"), waiting_for_)
                         : "The Job is " + waiting_for_);
    return absl::OkStatus();
  }

  // A Job's status does not say that its pods are refused. Not everyone may read events.
  absl::Status CheckRefusals() {
    const std::string fields = "--field-selector=reason=FailedCreate,involvedObject.name=" + name_;
    for (const JsonNode& event :
         cluster_.Get({"events", fields}).value_or(std::vector<JsonNode>())) {
      FP_RETURN_IF_ERROR(RefusalOfPod(event["message"].Text()));
      waiting_for_ = ToPrintable(event["message"].Text());
    }
    return absl::OkStatus();
  }

  absl::Status Look(const JsonNode& object) {
    PodState pod = ReadPodState(object);
    const size_t shard = ShardOf(object);
    if (shard >= statuses_.size() || finished_.contains(pod.name)) return absl::OkStatus();
    FP_RETURN_IF_ERROR(WithContext("the Job's pod did not start", pod.fault));
    const bool ended = pod.exit_status || pod.over;
    if (!pod.started && !ended) {
      waiting_for_ = pod.obstacle.empty() ? pod.stage : "held up: " + pod.obstacle;
      return absl::OkStatus();
    }
    waiting_for_ = "running";
    // Shards are many, so their logs are read at their ends.
    if (pod.started && (ended || plan_.shards == 0)) FP_RETURN_IF_ERROR(RelayLog(pod, ended));
    active_ = Clock::now();
    if (!pod.exit_status && !pod.over) return absl::OkStatus();
    finished_.insert(pod.name);
    if (pod.exit_status && *pod.exit_status <= kLastOwnStatus) {
      statuses_[shard] = pod.exit_status;
    } else {
      cluster_.Note(fmt::format("The pod {} did not finish: {}.", pod.name, pod.ending));
    }
    return absl::OkStatus();
  }

  // Follows it to its end or until the stream breaks, and fills in the status that it ends with.
  absl::Status RelayLog(PodState& pod, bool ended) {
    if (!log_ || logged_pod_ != pod.name) log_.emplace(cluster_, console_, logged_pod_ = pod.name);
    bool passed_on = false;
    absl::StatusOr<bool> closed = false;
    while (closed.ok() && !*closed) {
      closed = log_->Relay(100ms);
      if (console_.interrupts() <= (passed_on ? 1 : 0)) continue;
      if (passed_on || !plan_.finishes_on_interrupt) return absl::CancelledError();
      // The kubelet sends SIGTERM, and the stream stays open until the container has ended.
      passed_on = true;
      if (!ended) Delete();
    }
    refused_ |= log_->tells_of_refusal();
    if (!closed.ok() && ended) {
      cluster_.Note(fmt::format("The output of {} cannot be shown: {}", pod.name,
                                MessageOf(closed.status())));
    }
    if (!pod.exit_status && log_->exit_status() <= kLastOwnStatus) {
      pod.exit_status = log_->exit_status();
    }
    return absl::OkStatus();
  }

  const JobPlan plan_;
  const Cluster& cluster_;
  const JobConsole& console_;
  const std::string name_;
  bool may_exist_ = false;
  JobStatuses statuses_;
  std::set<std::string> finished_;  // Pods.
  std::optional<PodLog> log_;
  std::string logged_pod_;
  std::string waiting_for_;
  Clock::time_point active_;  // When a pod was last seen to run.
  bool refused_ = false;      // By the bucket.
};

}  // namespace

absl::StatusOr<JobStatuses> RunJob(JobPlan plan, const Cluster& cluster,
                                   const JobConsole& console) {
  FP_RETURN_IF_ERROR(cluster.EnsureAccount(plan.workload.service_account));
  FP_RETURN_IF_ERROR(StageProgram(plan.workload, cluster));
  return JobRun(std::move(plan), cluster, console).Run();
}

}  // namespace fleetprof::deploy::kubernetes

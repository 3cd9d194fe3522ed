#include "cli/index_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <utility>

#include "base/interrupts.h"
#include "base/text.h"
#include "cli/flag_values.h"

namespace fleetprof::cli {
namespace {

namespace kubernetes = deploy::kubernetes;

constexpr int kUsualParallelism = 8;
constexpr int kMostParallelism = 10'000;  // Kubernetes' bound, for a Job that retries each index.

}  // namespace

std::vector<Flag> IndexJob::Flags() {
  std::vector<Flag> flags = {
      {"--gke", "", "Run the shards as a Job in a Kubernetes cluster, through kubectl", &gke_},
      {"--parallelism", "N", "The Job's pods (default 8)",
       IntegerIn(1, kMostParallelism, &parallelism_)},
      tools_.Context(),
      tools_.Namespace(),
      {"--dry-run", "", "Change nothing, and print the Job", &dry_run_},
      tools_.Verbose()};
  std::ranges::move(job_.Flags(kubernetes::kUsualName), std::back_inserter(flags));
  return flags;
}

absl::StatusOr<kubernetes::JobPlan> IndexJob::Plan(const std::string& path) const {
  FP_ASSIGN_OR_RETURN(const Location root, Location::Parse(path));
  return job_.Plan(root, {"index", root.text()});
}

absl::Status IndexJob::Check(const std::string& path, bool is_shard) const {
  if (gke_ && is_shard) {
    return absl::InvalidArgumentError("--gke makes the shards, so give --parallelism, not --shard");
  }
  if (gke_) return Plan(path).status();
  if (parallelism_ > 0 || dry_run_) {
    return absl::InvalidArgumentError(
        fmt::format("{} is for a Job, so add --gke", dry_run_ ? "--dry-run" : "--parallelism"));
  }
  FP_RETURN_IF_ERROR(tools_.RefuseKubectlFlags("so add --gke"));
  return job_.Refuse("so add --gke");
}

Exit IndexJob::Run(const std::string& path, const Words& flags, size_t files) const {
  absl::StatusOr<kubernetes::JobPlan> plan = Plan(path);
  if (!plan.ok()) return Fail(plan.status(), Exit::kUsage);
  std::ranges::copy(flags, std::back_inserter(plan->arguments));
  plan->shards = static_cast<int>(
      std::clamp<size_t>(files, 1, parallelism_ > 0 ? parallelism_ : kUsualParallelism));

  Progress progress;
  if (plan->shards < parallelism_) {
    progress.PrintLine(
        fmt::format("{} will do, for {}.", CountOf(plan->shards, "pod"), CountOf(files, "host")));
  }
  const InterruptCounter interrupts(1);
  deploy::ProviderContext context{.tools = tools_.Options(progress),
                                  .progress = &progress,
                                  .dry_run = dry_run_,
                                  .show_plan = [&](const std::string& text) {
                                    progress.Clear();
                                    fmt::print("{}\n", Trim(text));
                                  }};
  context.tools.cancelled = [&] { return interrupts.count() > 0; };
  const auto statuses = RunJob(*std::move(plan), kubernetes::Cluster::Chosen(context),
                               JobOnTerminal(progress, [&] { return interrupts.count(); }));
  progress.Clear();
  if (!statuses.ok()) return Fail(statuses.status());
  const size_t lost = std::ranges::count(*statuses, std::optional<int>());
  if (lost == 0) return ExitOfJob(*statuses);
  return Fail(absl::AbortedError(fmt::format(
                  "{} of {} did not finish. Run this again: what is indexed is not done twice",
                  lost, CountOf(statuses->size(), "shard"))),
              ExitOfJob(*statuses));
}

}  // namespace fleetprof::cli

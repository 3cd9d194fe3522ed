#include "session/replayed.h"
#include <fmt/format.h>
#include <algorithm>
#include "analysis/job/summary.h"
#include "base/text.h"
#include "session/json.h"

namespace fleetprof {

ReplayedJob::ReplayedJob(LoadedJob loaded, StepRange steps)
    : loaded_(std::move(loaded)),
      job_(loaded_.summaries, loaded_.clocks, steps),
      graph_(job_),
      what_if_(graph_) {}

std::span<const CriticalPath> ReplayedJob::paths() const {
  std::call_once(paths_found_, [&] { paths_ = FindCriticalPaths(graph_); });
  return paths_;
}

absl::StatusOr<Prediction> ReplayedJob::Predict(std::span<const Fix> fixes) const {
  const std::vector<size_t> hosts = HostsWithRows(graph_);
  if (hosts.empty()) {
    return absl::FailedPreconditionError(
        job_.asked.IsUnbounded()
            ? "no host runs ops, so there is nothing to replay"
            : "no host runs ops in those steps, so there is nothing to replay");
  }
  FP_ASSIGN_OR_RETURN(const Savings savings, what_if_.SavingsOf(fixes));
  Prediction prediction{.step_ms = what_if_.StepMs(hosts),
                        .gain_ms = what_if_.GainMs(Replay(graph_, savings), hosts),
                        .per_step = !job_.hosts[hosts[0]].steps.list.empty()};
  for (const Fix& fix : fixes) prediction.fixes.push_back(ToString(fix));
  if (const size_t steps = graph_.hosts[hosts[0]].rows.size();
      prediction.per_step && steps < kFewestStepsToJudge)
    prediction.notes.push_back(
        fmt::format("This rests on only {}; capture more to be sure.", CountOf(steps, "step")));
  if (const WorldSize world = FindWorldSize(job_.hosts); world.missing() > 0) {
    prediction.notes.push_back(
        fmt::format("The session lacks {} of the job's {}, which are taken to gain as much.",
                    FormatCount(world.missing()), CountOf(world.expected, world.noun())));
  }
  if (std::ranges::any_of(job_.hosts, &HostSummary::partial))
    prediction.notes.emplace_back("Events were dropped, so some work counts as idle time.");
  return prediction;
}

size_t ReplayedJob::MemoryBytes() const {
  // The summaries hold about as much again.
  return 2 * (graph_.nodes.size() * sizeof(JobGraph::Node) +
              graph_.edges.size() * sizeof(JobGraph::Edge) +
              graph_.slices.size() * sizeof(JobGraph::Slice));
}

std::string PredictionJson(const Prediction& prediction, const std::vector<Problem>& problems,
                           int indent) {
  return Dump({{"fixes", prediction.fixes},
               {"per", prediction.per_step ? "step" : "capture"},
               {"step_ms", MillisecondsJson(prediction.step_ms)},
               {"predicted_ms", MillisecondsJson(prediction.predicted_ms())},
               {"gain_ms", MillisecondsJson(prediction.gain_ms)},
               {"notes", prediction.notes},
               {"problems", ToJson(problems)}},
              indent);
}

}  // namespace fleetprof

#include "present/findings.h"
#include <fmt/format.h>
#include <algorithm>
#include "analysis/replay/diagnosis.h"
#include "base/parallel.h"
#include "base/time.h"
#include "present/advice_wording.h"
#include "present/gaps.h"

namespace fleetprof {
namespace {

void NoteWhoIsCompared(const WhatIf& what_if, Summary& summary) {
  const std::vector<JobGraph::Lane>& lanes = what_if.graph().lanes;
  const auto note = [&](uint32_t first, uint32_t last) {
    summary.devices_judged = true;
    summary.hosts_judged = summary.hosts_judged || lanes[first].host != lanes[last].host;
  };
  for (const Peers::Set& set : what_if.peers().sets()) {
    if (lanes[set.lanes[0]].kind == HostGraph::Lane::Kind::kDevice)
      note(set.lanes.front(), set.lanes.back());
  }
  if (const auto& stages = what_if.stage_work(); stages.size() > 1)
    note(stages.begin()->first, stages.rbegin()->first);
}

// With no ops there is nothing to replay, but the compiler's time is known.
void AdviseOnCompilationAlone(const Job& job, Summary& summary) {
  Finding finding = LongestCompilation(job.hosts, job.clocks);
  if (!finding.example) return;
  finding.cost_ms = summary.compile_ms;
  finding.share = std::min(summary.compile_ms / *summary.duration_ms, 1.0);
  finding.text = fmt::format(
      "Compilation takes {} of the capture{}: capture after the warm-up, or keep shapes from "
      "changing.",
      FormatMilliseconds(summary.compile_ms),
      finding.cause.empty() ? "" : ", longest for " + finding.cause);
  if (finding.share >= kLeastGain) summary.findings.push_back(std::move(finding));
}

void ExplainChosenSteps(const Job& job, Summary& summary) {
  const Job all = job.WithAllSteps();
  const JobGraph graph(all);
  const std::optional<StepExplanation> why = ExplainSteps(graph, Namer(graph), job.asked);
  if (!why) return;
  summary.chosen = {job.asked, job.hosts[why->host].name, why->step_ms, why->typical_ms,
                    !why->causes.empty()};
  if (!why->causes.empty()) summary.findings.clear();
  for (const Advice& cause : why->causes) summary.findings.push_back(FindingOf(cause, *why, job));
}

}  // namespace

Finding LongestCompilation(std::span<const HostSummary> hosts, std::span<const HostClock> clocks) {
  Finding finding{.kind = "compilation", .table = "compilations"};
  Picos longest = 0;
  for (size_t h = 0; h < hosts.size(); ++h) {
    for (const Compilation& each : hosts[h].compilations) {
      if (each.span.length() <= longest) continue;
      longest = each.span.length();
      finding.hosts = {hosts[h].name};
      finding.example = clocks[h].MomentOf(each.span);
      finding.cause = each.function;
    }
  }
  return finding;
}

Summary SummariseSession(const Job& job) {
  if (job.hosts.empty()) return {};
  Summary summary;
  std::optional<JobGraph> graph;
  AllAtOnce({[&] { graph.emplace(job); }, [&] { summary = SummariseJob(job); }});
  const WhatIf what_if(*graph);
  NoteWhoIsCompared(what_if, summary);
  // A server idles between requests, and dropped events look like idle time.
  Diagnosis diagnosis = Diagnose(what_if, !summary.requests && !summary.partial);
  summary.stragglers = std::move(diagnosis.stragglers);
  for (const Advice& advice : diagnosis.advice)
    summary.findings.push_back(FindingOf(advice, summary, job));
  if (!summary.breakdown && summary.step_count == 0) AdviseOnCompilationAlone(job, summary);
  if (!job.asked.IsUnbounded()) {
    ExplainChosenSteps(job, summary);
  } else if (const std::optional<Hang> hang = FindHang(job.hosts, job.clocks)) {
    summary.findings.insert(summary.findings.begin(), FindingOf(*hang, job));
  }
  if (std::optional<Finding> failure =
          job.asked.IsUnbounded() ? FindingOfFailedAllocation(job) : std::nullopt)
    summary.findings.insert(summary.findings.begin(), *std::move(failure));
  summary.not_measured = ExplainGaps(summary, job);
  return summary;
}

}  // namespace fleetprof

#include "analysis/replay/slow_steps.h"
#include <algorithm>
#include "analysis/replay/critical_path.h"

namespace fleetprof {
namespace {

using Rows = std::vector<JobGraph::Row>;

// A sample of the other steps gives their median closely enough.
constexpr size_t kMostTypicalSteps = 31;

std::pair<Rows, Rows> ChosenAndOthers(const JobGraph::Host& host, StepRange steps) {
  std::pair<Rows, Rows> rows;
  for (const JobGraph::Row& row : host.rows)
    (row.number >= steps.first && row.number <= steps.last ? rows.first : rows.second)
        .push_back(row);
  return rows;
}

std::vector<double> LengthsMs(const JobGraph& graph, const Rows& rows) {
  std::vector<double> lengths;
  for (const JobGraph::Row& row : rows) lengths.push_back(ToMs(graph.LengthOf(row)));
  return lengths;
}

// Milliseconds on the critical path of a typical one of the rows.
TimeByUse TypicalPath(const JobGraph& graph, const Rows& rows) {
  const size_t samples = std::min(rows.size(), kMostTypicalSteps);
  std::map<uint32_t, std::vector<double>> by_use;
  for (size_t i = 0; i < samples; ++i) {
    for (const PathPart& part : WalkBack(graph, {&rows[i * rows.size() / samples], 1}))
      by_use.try_emplace(part.use, samples).first->second[i] += ToMs(part.length);
  }
  TimeByUse typical;
  for (auto& [use, times] : by_use) typical[use] = Median(std::move(times));
  return typical;
}

// The hosts that spend much longer on those uses than the least do, the longest first. A stall that
// all hosts share is on the path of only one.
std::vector<size_t> HostsWith(const JobGraph& graph, const TimeByUse& uses, size_t on_path,
                              Moment moment) {
  std::map<size_t, double> times;
  for (uint32_t lane = 0; lane < graph.lanes.size(); ++lane) {
    double own = 0;
    graph.ForEachSlice(lane, [&](uint32_t node, uint32_t slice) {
      const bool is_near = graph.nodes[node].time > moment.begin &&
                           graph.nodes[graph.EdgesOf(node)[0].from].time < moment.end;
      if (is_near && uses.contains(graph.slices[slice].use)) own += graph.slices[slice].length;
    });
    times[graph.lanes[lane].host] = std::max(times[graph.lanes[lane].host], own);
  }
  double excess = 0;
  for (const auto& [use, ms] : uses) excess += ms * 1e9;
  std::vector<size_t> hosts{on_path};
  for (const auto& [host, time] : times) {
    if (host != on_path && time > times[on_path] - excess / 2) hosts.push_back(host);
  }
  return hosts;
}

}  // namespace

std::optional<StepExplanation> ExplainSteps(const JobGraph& graph, const Namer& namer,
                                            StepRange steps) {
  std::optional<StepExplanation> found;
  for (size_t h = 0; h < graph.hosts.size(); ++h) {
    const auto [chosen, others] = ChosenAndOthers(graph.hosts[h], steps);
    if (chosen.empty() || others.empty()) continue;
    const StepExplanation own{h, Mean(LengthsMs(graph, chosen)), Median(LengthsMs(graph, others))};
    if (!found || own.step_ms - own.typical_ms > found->step_ms - found->typical_ms) found = own;
  }
  if (!found) return found;
  const auto [chosen, others] = ChosenAndOthers(graph.hosts[found->host], steps);
  const SpillVector<PathPart> path = WalkBack(graph, chosen);
  TimeByUse excess = TypicalPath(graph, others);
  for (auto& [use, ms] : excess) ms = -ms;
  for (const PathPart& part : path)
    excess[part.use] += ToMs(part.length) / static_cast<double>(chosen.size());

  // Spans of the host's own code are told apart. Every other kind of work is one cause.
  std::map<std::pair<WorkKind, uint32_t>, std::pair<double, TimeByUse>> causes;
  for (const auto& [use, ms] : excess) {
    const WorkKind kind = graph.uses[use].kind;
    auto& [sum, uses] = causes[{kind, kind == WorkKind::kHostCode ? namer.TaskOf(use) : 0}];
    sum += ms;
    if (ms > 0) uses[use] = ms;
  }
  std::vector<std::pair<double, TimeByUse>> ranked;
  ranked.reserve(causes.size());
  for (auto& [key, cause] : causes) ranked.push_back(std::move(cause));
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& cause) { return cause.first; });

  double unexplained_ms = found->step_ms - found->typical_ms;
  for (const auto& [sum_ms, uses] : ranked) {
    const double cost_ms = std::min(sum_ms, unexplained_ms);
    if (cost_ms < kLeastGain * found->step_ms) break;
    unexplained_ms -= cost_ms;
    std::map<size_t, double> by_host;
    for (const PathPart& part : path)
      by_host[part.host] += uses.contains(part.use) ? part.length : 0;
    const size_t host =
        std::ranges::max_element(by_host, {}, [](const auto& each) { return each.second; })->first;
    const Moment moment{graph.MomentOf(chosen.front()).begin, graph.MomentOf(chosen.back()).end};
    found->causes.push_back({.kind = Advice::Kind::kSlowSteps,
                             .gain_ms = cost_ms,
                             .step_ms = found->step_ms,
                             .hosts = HostsWith(graph, uses, host, moment),
                             .cause = namer.Name(uses),
                             .example = moment});
  }
  return found;
}

}  // namespace fleetprof

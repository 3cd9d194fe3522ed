#include "analysis/replay/critical_path.h"
#include <algorithm>

namespace fleetprof {
namespace {

// Null for a node that depends on nothing. A starved queue's producer wins a tie with the wait for
// it, and otherwise the chain stays on its lane.
const JobGraph::Edge* BindingEdge(const JobGraph& graph, uint32_t node) {
  constexpr double kTie = 1e3;
  const JobGraph::Edge* binding = nullptr;
  double least = HUGE_VAL;
  for (const JobGraph::Edge& edge : graph.EdgesOf(node)) {
    if (edge.slack < least + (edge.kind == JobGraph::Edge::Kind::kPace ? kTie : -kTie))
      std::tie(binding, least) = std::pair(&edge, edge.slack);
  }
  return binding;
}

}  // namespace

SpillVector<PathPart> WalkBack(const JobGraph& graph, std::span<const JobGraph::Row> rows) {
  SpillVector<PathPart> parts;
  uint32_t node = rows.back().end;
  size_t first = rows.size();
  const auto add = [&](uint32_t use, Moment moment, double length) {
    const JobGraph::Node& own = graph.nodes[node];
    if (length <= 0 || moment.end <= moment.begin || own.host == kNoIndex) return;
    // The walk goes back in time, and so does `first`.
    while (first > 0 && graph.MomentOf(rows[first - 1]).end > moment.begin) --first;
    size_t last = first;
    while (last < rows.size() && graph.MomentOf(rows[last]).begin < moment.end) ++last;
    for (const JobGraph::Row& each : rows.subspan(first, last - first) | std::views::reverse) {
      const Moment row = graph.MomentOf(each);
      const Moment within{std::max(moment.begin, row.begin), std::min(moment.end, row.end)};
      if (within.end > within.begin)
        parts.push_back({own.host, own.lane, use, within,
                         length * (within.end - within.begin) / (moment.end - moment.begin)});
    }
  };
  while (graph.nodes[node].time > graph.MomentOf(rows.front()).begin) {
    const JobGraph::Edge* edge = BindingEdge(graph, node);
    if (edge == nullptr) break;
    const JobGraph::Node& own = graph.nodes[node];
    const Moment moment{graph.nodes[edge->from].time, graph.nodes[edge->from].time + edge->length};
    if (own.delay != kNoIndex)
      add(graph.slices[own.delay].use, {moment.end, own.time}, own.time - moment.end);
    if (edge->kind == JobGraph::Edge::Kind::kTransfer)
      add(graph.slices[own.transfer].use, moment, edge->length);
    if (edge->kind == JobGraph::Edge::Kind::kStretch || edge->kind == JobGraph::Edge::Kind::kPace) {
      const double scale = edge->length / std::max(graph.EdgesOf(node)[0].length, 1.0);
      for (const uint32_t slice : graph.StretchOf(node))
        add(graph.slices[slice].use, moment, graph.slices[slice].length * scale);
    }
    node = edge->from;
  }
  return parts;
}

std::vector<CriticalPath> FindCriticalPaths(const JobGraph& graph) {
  std::vector<CriticalPath> paths;
  for (const std::vector<size_t>& hosts : graph.domains) {
    const size_t last = std::ranges::max(
        hosts, {}, [&](size_t h) { return graph.MomentOf(graph.hosts[h].rows.back()).end; });
    CriticalPath& path = paths.emplace_back(
        CriticalPath{WalkBack(graph, graph.hosts[last].rows), graph.hosts[last].rows.size()});
    std::ranges::reverse(path.parts);
  }
  return paths;
}

}  // namespace fleetprof

#include "analysis/replay/time_tables.h"
#include <algorithm>
#include <map>

namespace fleetprof {
namespace {

using NamedKind = std::pair<WorkKind, std::string>;

// Beside the graph's uses.
std::vector<NamedKind> CausesOfUses(const JobGraph& graph) {
  const Namer namer(graph);
  std::vector<NamedKind> causes;
  causes.reserve(graph.uses.size());
  for (uint32_t use = 0; use < graph.uses.size(); ++use)
    causes.emplace_back(graph.uses[use].kind, namer.Name({{use, 1}}).name);
  return causes;
}

// When the device has run dry, until the host asks for more.
std::vector<Moment> WaitsForLaunches(const JobGraph& graph, const JobGraph::Lane& device) {
  std::vector<Moment> waits;
  for (uint32_t node = device.first_node; node <= device.last_node; ++node) {
    Moment wait{-HUGE_VAL, -HUGE_VAL};
    for (const JobGraph::Edge& edge : graph.EdgesOf(node)) {
      double& side = edge.kind == JobGraph::Edge::Kind::kLaunch ? wait.end : wait.begin;
      side = std::max(side, graph.nodes[edge.from].time + edge.length);
    }
    if (wait.end > wait.begin) waits.push_back(wait);
  }
  return waits;
}

// The share of the time since the node before it that lies in those waits.
double IdleShare(const JobGraph& graph, uint32_t node, std::span<const Moment> waits) {
  const Moment own{graph.nodes[graph.EdgesOf(node)[0].from].time, graph.nodes[node].time};
  double idle = 0;
  for (auto wait = std::ranges::upper_bound(waits, own.begin, {}, &Moment::end);
       wait != waits.end() && wait->begin < own.end; ++wait)
    idle += std::min(wait->end, own.end) - std::max(wait->begin, own.begin);
  return std::min(idle / std::max(graph.EdgesOf(node)[0].length, 1.0), 1.0);
}

}  // namespace

std::vector<PathTime> SumCriticalPaths(const JobGraph& graph) {
  const std::vector<NamedKind> causes = CausesOfUses(graph);
  std::vector<PathTime> rows;
  for (const CriticalPath& path : FindCriticalPaths(graph)) {
    std::map<std::tuple<size_t, std::string, NamedKind>, double> sums;
    double total = 0;
    for (const PathPart& part : path.parts) {
      sums[{part.host, graph.NameOfLane(part.lane), causes[part.use]}] += part.length;
      total += part.length;
    }
    for (const auto& [key, sum] : sums) {
      const auto& [host, device, cause] = key;
      rows.push_back({host, device, cause.first, cause.second,
                      ToMs(sum) / static_cast<double>(path.rows), sum / total});
    }
  }
  std::ranges::stable_sort(rows, std::greater(), &PathTime::ms);
  return rows;
}

std::vector<HostTime> SumHostTime(const JobGraph& graph) {
  const std::vector<NamedKind> causes = CausesOfUses(graph);
  std::map<std::pair<size_t, NamedKind>, HostTime> sums;
  // By host: its first device, and its thread. With no thread, the device's pauses hold its time.
  std::map<size_t, std::pair<uint32_t, uint32_t>> lanes;
  for (uint32_t lane = 0; lane < graph.lanes.size(); ++lane) {
    auto& own = lanes.try_emplace(graph.lanes[lane].host, lane, lane).first->second;
    if (graph.lanes[lane].kind == HostGraph::Lane::Kind::kThread) own.second = lane;
  }
  for (const auto& entry : lanes) {
    const size_t host = entry.first;
    const uint32_t thread = entry.second.second;
    const bool is_device = thread == entry.second.first;
    const std::vector<Moment> waits = WaitsForLaunches(graph, graph.lanes[entry.second.first]);
    const auto rows = static_cast<double>(graph.CountRows(graph.lanes[thread]));
    graph.ForEachSlice(thread, [&](uint32_t node, uint32_t slice) {
      const auto [use, length] = graph.slices[slice];
      if (graph.uses[use].is_op || rows == 0) return;
      HostTime& sum = sums.try_emplace({host, causes[use]},
                                       HostTime{host, causes[use].first, causes[use].second})
                          .first->second;
      sum.ms += ToMs(length) / rows;
      sum.devices_idle_ms += ToMs(length) / rows * (is_device ? 1 : IdleShare(graph, node, waits));
    });
  }
  for (const CriticalPath& path : FindCriticalPaths(graph)) {
    for (const PathPart& part : path.parts) {
      const auto sum = sums.find({part.host, causes[part.use]});
      if (sum != sums.end() && !graph.uses[part.use].is_op)
        sum->second.critical_ms += ToMs(part.length) / static_cast<double>(path.rows);
    }
  }
  std::vector<HostTime> rows;
  rows.reserve(sums.size());
  for (auto& [key, sum] : sums) rows.push_back(std::move(sum));
  std::ranges::stable_sort(rows, std::greater(), [](const HostTime& row) {
    return std::max(row.critical_ms, row.devices_idle_ms);
  });
  return rows;
}

std::vector<PathStretch> DrawCriticalPaths(const JobGraph& graph,
                                           std::span<const CriticalPath> paths, Moment within,
                                           double least) {
  const std::vector<NamedKind> causes = CausesOfUses(graph);
  std::vector<PathStretch> stretches;
  for (const CriticalPath& path : paths) {
    const size_t first = stretches.size();
    for (auto part = path.parts.begin(); part != path.parts.end();) {
      const double begin = part->moment.begin;
      double end = begin;
      auto longest = part;
      for (; part != path.parts.end() &&
             (part->moment.begin == begin || part->moment.end - begin < least ||
              part->moment.end <= end);
           ++part) {
        if (part->length > longest->length) longest = part;
        end = std::max(end, part->moment.end);
      }
      if (end < within.begin || begin > within.end) continue;
      PathStretch own{longest->host,
                      graph.NameOfLane(longest->lane),
                      causes[longest->use].first,
                      causes[longest->use].second,
                      {begin, end}};
      const auto cause_of = [](const PathStretch& each) {
        return std::tie(each.host, each.device, each.kind, each.name);
      };
      if (stretches.size() > first && cause_of(stretches.back()) == cause_of(own) &&
          begin - stretches.back().moment.end < least) {
        stretches.back().moment.end = end;
      } else {
        stretches.push_back(std::move(own));
      }
    }
  }
  return stretches;
}

}  // namespace fleetprof

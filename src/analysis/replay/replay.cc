#include "analysis/replay/replay.h"
#include <algorithm>

namespace fleetprof {
namespace {

// How much earlier than recorded each node happens.
SpillVector<double> Advances(const JobGraph& graph, const Savings& savings) {
  const double* const saved = savings.by_slice.data();
  SpillVector<double> advances(graph.size());
  for (const uint32_t node : graph.order) {
    const JobGraph::Node& own = graph.nodes[node];
    double of_stretch = 0;
    for (const uint32_t slice : graph.StretchOf(node)) of_stretch += saved[slice];
    double advance = HUGE_VAL;
    const std::span<const JobGraph::Edge> edges = graph.EdgesOf(node);
    for (const JobGraph::Edge& edge : edges) {
      double room = advances[edge.from] + edge.slack;
      if (edge.kind == JobGraph::Edge::Kind::kStretch) {
        room += of_stretch;
      } else if (edge.kind == JobGraph::Edge::Kind::kTransfer) {
        room += saved[own.transfer];
      } else if (edge.kind == JobGraph::Edge::Kind::kPace) {
        // A producer that is no longer waited for may be as fast as it likes.
        room += of_stretch < 0.9 * edges[0].length ? of_stretch : HUGE_VAL;
      } else if (edge.kind == JobGraph::Edge::Kind::kRead && savings.drops_reads) {
        continue;
      }
      advance = std::min(advance, room);
    }
    if (advance < HUGE_VAL)
      advances[node] = advance + (own.delay == kNoIndex ? 0 : saved[own.delay]);
  }
  return advances;
}

// What the thread works in a step. A producer counts only for work that some host has waited for.
double OwnWorkMs(const JobGraph& graph, uint32_t index, const Savings* savings) {
  const JobGraph::Lane& lane = graph.lanes[index];
  const bool is_producer = lane.kind == HostGraph::Lane::Kind::kProducer;
  double work = 0;
  graph.ForEachSlice(index, [&](uint32_t, uint32_t slice) {
    if (!is_producer || graph.awaited_uses.contains(graph.slices[slice].use))
      work += graph.slices[slice].length - (savings == nullptr ? 0 : savings->by_slice[slice]);
  });
  const size_t rows = graph.CountRows(lane);
  return rows == 0 ? 0 : ToMs(work / static_cast<double>(rows));
}

}  // namespace

Savings::Savings(const JobGraph& graph) : by_slice(graph.slices.size()) {}

void Savings::Add(const Savings& other) {
  for (size_t i = 0; i < by_slice.size(); ++i) {
    const auto [less, more] = std::minmax(by_slice[i], other.by_slice[i]);
    by_slice[i] = less < 0 && more <= 0 ? less : more;
  }
  drops_reads = drops_reads || other.drops_reads;
}

void Savings::Subtract(const Savings& other) {
  for (size_t i = 0; i < by_slice.size(); ++i) by_slice[i] -= std::max(other.by_slice[i], 0.0);
}

Replay::Replay(const JobGraph& graph, const Savings* savings)
    : steps_ms_(graph.hosts.size()), periods_ms_(graph.hosts.size()) {
  std::vector<double> least_ms(graph.domains.size());
  for (uint32_t index = 0; index < graph.lanes.size(); ++index) {
    const JobGraph::Host& host = graph.hosts[graph.lanes[index].host];
    if (graph.lanes[index].kind != HostGraph::Lane::Kind::kDevice && !host.rows.empty())
      least_ms[host.domain] = std::max(least_ms[host.domain], OwnWorkMs(graph, index, savings));
  }
  const SpillVector<double> advances =
      savings == nullptr ? SpillVector<double>() : Advances(graph, *savings);
  for (const size_t h : HostsWithRows(graph)) {
    for (const JobGraph::Row& row : graph.hosts[h].rows) {
      steps_ms_[h].push_back(ToMs(
          graph.LengthOf(row) - (advances.empty() ? 0 : advances[row.end] - advances[row.begin])));
    }
    periods_ms_[h] = std::max(Mean(steps_ms_[h]), least_ms[graph.hosts[h].domain]);
  }
}

double Replay::PeriodMs(std::span<const size_t> hosts) const {
  double sum = 0;
  for (const size_t host : hosts) sum += periods_ms_[host];
  return sum / static_cast<double>(hosts.size());
}

std::vector<size_t> HostsWithRows(const JobGraph& graph) {
  std::vector<size_t> hosts;
  for (size_t h = 0; h < graph.hosts.size(); ++h) {
    if (!graph.hosts[h].rows.empty()) hosts.push_back(h);
  }
  return hosts;
}

}  // namespace fleetprof

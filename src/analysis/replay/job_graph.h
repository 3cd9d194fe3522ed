// All hosts' graphs as one, joined by their collectives.
#pragma once

#include <algorithm>
#include <ranges>
#include <set>
#include <span>
#include <string>
#include <vector>
#include "analysis/host/graph/uses.h"
#include "analysis/job/job.h"

namespace fleetprof {

// Times are picoseconds on the session's clock. Replayed with nothing changed, each node happens at
// its recorded time. The job must outlive it.
class JobGraph {
 public:
  struct Slice {
    uint32_t use;
    double length;
  };

  struct Edge {
    enum class Kind : uint8_t { kOrder, kStretch, kLaunch, kRead, kPace, kTransfer };
    uint32_t from;
    Kind kind;
    double length = 0;  // The least time from `from` to the node.
    // How much sooner it was ready than the node's last edge. It is infinite for an edge that would
    // close a cycle, as clocks that are off can make one.
    double slack = 0;
  };

  // Only its first edge has slices: a lane's stretch. A collective's transfer and the node's delay
  // are one more each, in that order.
  struct Node {
    double time;
    uint32_t host = kNoIndex;  // Nothing for the meeting of a collective's members.
    uint32_t lane = kNoIndex;
    uint32_t row = kNoIndex;  // Which of its host's counted steps its stretch works for.
    uint32_t first_edge = 0;
    uint32_t first_slice = 0;
    uint32_t transfer = kNoIndex;
    uint32_t delay = kNoIndex;
  };

  struct Lane {
    uint32_t host;
    HostGraph::Lane::Kind kind;
    int32_t unit;
    uint32_t first_node = kNoIndex;  // Its nodes lie in this range, with some that are on no lane.
    uint32_t last_node = 0;
  };

  // A step that counts; with no steps, the capture.
  struct Row {
    uint32_t begin;
    uint32_t end;
    int64_t number;
    bool thread_has_it;
  };

  struct Host {
    std::vector<Row> rows;
    uint32_t domain = 0;  // Equal for hosts that wait for each other, directly or through others.
  };

  explicit JobGraph(const Job& whole);

  std::span<const Edge> EdgesOf(uint32_t node) const {
    return std::span(edges).subspan(nodes[node].first_edge,
                                    nodes[node + 1].first_edge - nodes[node].first_edge);
  }
  // The indexes of the slices of the stretch before it.
  auto StretchOf(uint32_t node) const {
    const Node& own = nodes[node];
    return std::views::iota(own.first_slice,
                            std::min({own.transfer, own.delay, nodes[node + 1].first_slice}));
  }
  // Calls `visit(node, slice)` for the slices of the lane's stretches in the counted steps.
  template <typename Visit>
  void ForEachSlice(uint32_t lane, const Visit& visit) const {
    for (uint32_t node = lanes[lane].first_node; node <= lanes[lane].last_node; ++node) {
      if (nodes[node].lane != lane || nodes[node].row == kNoIndex) continue;
      for (const uint32_t slice : StretchOf(node)) visit(node, slice);
    }
  }
  bool Has(const Lane& lane, size_t row) const {
    return lane.kind != HostGraph::Lane::Kind::kThread || hosts[lane.host].rows[row].thread_has_it;
  }
  // How many of its host's rows the lane has.
  size_t CountRows(const Lane& lane) const;
  Moment MomentOf(const Row& row) const { return {nodes[row.begin].time, nodes[row.end].time}; }
  double LengthOf(const Row& row) const { return nodes[row.end].time - nodes[row.begin].time; }
  // "TPU:0" and so on; empty for what is no device.
  std::string NameOfLane(uint32_t lane) const;
  size_t size() const { return nodes.size() - 1; }

  const Job& job;
  UseTable uses;
  std::set<uint32_t> awaited_uses;           // Those that fill a queue which some host waited for.
  std::vector<Host> hosts;                   // Beside the job's.
  std::vector<std::vector<size_t>> domains;  // The hosts of each that have rows.
  std::vector<Lane> lanes;
  SpillVector<Node> nodes;  // And one more, which only ends the ranges of the last.
  SpillVector<Edge> edges;
  SpillVector<Slice> slices;
  SpillVector<uint32_t> order;  // Each node comes after those that it has edges from.
};

}  // namespace fleetprof

#include "analysis/replay/job_graph.h"
#include <map>
#include "analysis/replay/meetings.h"
#include "base/disjoint_sets.h"

namespace fleetprof {
namespace {

using Edge = JobGraph::Edge;
using Node = JobGraph::Node;

class Assembler {
 public:
  explicit Assembler(JobGraph& graph) : graph_(graph), job_(graph.job) {
    size_t edges = 0;
    size_t slices = 0;
    for (const HostSummary& host : job_.hosts) {
      bases_.push_back(bases_.back() + host.graph.nodes.size());
      edges += host.graph.edges.size() + host.graph.calls.size();
      slices += host.graph.slices.size() + host.graph.calls.size();
    }
    meetings_ = FindMeetings(job_, bases_);
    graph_.nodes.reserve(bases_.back() + meetings_.list.size() + 1);
    graph_.edges.reserve(edges + bases_.back() + meetings_.causes.size());
    graph_.slices.reserve(slices + bases_.back());
    for (const ProcessGroup& group : job_.groups) {
      uses_of_groups_.push_back(graph_.uses.Intern(
          kNoIndex, WorkKind::kCollective, Author::kLibrary, group.members[0].id->op, true));
    }
  }

  void Assemble() {
    ChooseRows();
    FindDomains();
    for (const std::vector<size_t>& domain : graph_.domains) DropUnsharedRow(domain);
    for (uint32_t host = 0; host < job_.hosts.size(); ++host) AddHost(host);
    uint32_t cause = 0;
    for (const auto& [time, causes_end] : meetings_.list) {
      BeginNode({.time = time});
      for (; cause < causes_end; ++cause) {
        const uint32_t from = meetings_.causes[cause];
        graph_.edges.push_back({from, Edge::Kind::kOrder, 0, time - graph_.nodes[from].time});
      }
    }
    BeginNode({});
    Sort();
  }

 private:
  // A host with no markers, such as a parameter server, says less about the steps than one with.
  void ChooseRows() {
    const auto rank_of = [](const HostSummary& host) {
      return host.graph.steps.empty()  ? 0
             : host.steps.list.empty() ? 1
             : host.steps.inferred     ? 2
                                       : 3;
    };
    int best = 1;
    for (const HostSummary& host : job_.hosts) best = std::max(best, rank_of(host));
    graph_.hosts.resize(job_.hosts.size());
    steps_of_rows_.resize(job_.hosts.size());
    for (size_t h = 0; h < job_.hosts.size(); ++h) {
      const HostSummary& host = job_.hosts[h];
      if (rank_of(host) != best) continue;
      StepRange range = host.steps.Measured().Within(job_.counted[h]);
      if (host.steps.Count(range) == 0) range = job_.counted[h];
      for (uint32_t i = 0; i < host.graph.steps.size(); ++i) {
        if (!host.steps.list.empty() && !range.Holds(host.steps.list[i])) continue;
        steps_of_rows_[h].push_back(i);
        graph_.hosts[h].rows.push_back({bases_[h] + host.graph.steps[i].begin,
                                        bases_[h] + host.graph.steps[i].end,
                                        host.steps.list.empty() ? 0 : host.steps.list[i].number,
                                        host.graph.thread_has_step[i] != 0});
      }
    }
  }

  void FindDomains() {
    DisjointSets joined(job_.hosts.size());
    job_.ForEachTie([&](Device a, Device b, bool) { joined.Join(a.host, b.host); });
    std::map<size_t, uint32_t> numbers;
    for (size_t h = 0; h < job_.hosts.size(); ++h) {
      if (graph_.hosts[h].rows.empty()) continue;
      graph_.hosts[h].domain = numbers.try_emplace(joined.Find(h), numbers.size()).first->second;
      graph_.domains.resize(numbers.size());
      graph_.domains[graph_.hosts[h].domain].push_back(h);
    }
  }

  // The last step of the host that stopped first has no period, so it counts for none.
  void DropUnsharedRow(std::span<const size_t> domain) {
    const auto rows_of = [&](size_t h) { return graph_.hosts[h].rows.size(); };
    const size_t fewest = rows_of(std::ranges::min(domain, {}, rows_of));
    for (const size_t h : domain) {
      if (rows_of(h) != fewest + 1) continue;
      graph_.hosts[h].rows.pop_back();
      steps_of_rows_[h].pop_back();
    }
  }

  void BeginNode(Node node) {
    node.first_edge = graph_.edges.size();
    node.first_slice = graph_.slices.size();
    graph_.nodes.push_back(node);
  }

  double TimeOf(uint32_t host, uint32_t node) const {
    const uint32_t base = bases_[host];
    return node >= bases_.back()
               ? meetings_.list[node - bases_.back()].time
               : static_cast<double>(job_.hosts[host].graph.nodes[node - base].time) +
                     job_.clocks[host].shift;
  }

  void AddHost(uint32_t host) {
    const HostGraph& own = job_.hosts[host].graph;
    std::vector<uint32_t> uses;
    uses.reserve(own.uses.size());
    for (const TimeUse& use : own.uses) {
      uses.push_back(graph_.uses.Intern(use.parent == kNoIndex ? kNoIndex : uses[use.parent],
                                        use.kind, use.author, use.name, use.is_op));
    }
    for (const uint32_t use : own.producers) graph_.awaited_uses.insert(uses[use]);
    const auto first_lane = static_cast<uint32_t>(graph_.lanes.size());
    for (const HostGraph::Lane& lane : own.lanes)
      graph_.lanes.push_back({host, lane.kind, lane.unit});
    std::vector<uint32_t> rows(own.steps.size(), kNoIndex);
    for (uint32_t row = 0; row < steps_of_rows_[host].size(); ++row)
      rows[steps_of_rows_[host][row]] = row;

    const uint32_t base = bases_[host];
    auto edge = own.edges.begin();
    for (uint32_t n = 0; n < own.nodes.size(); ++n) {
      const HostGraph::Node& node = own.nodes[n];
      BeginNode({TimeOf(host, base + n), host,
                 node.lane == kNoIndex ? kNoIndex : first_lane + node.lane,
                 node.step == kNoIndex ? kNoIndex : rows[node.step]});
      if (node.lane != kNoIndex) {
        JobGraph::Lane& lane = graph_.lanes[first_lane + node.lane];
        lane.first_node = std::min(lane.first_node, base + n);
        lane.last_node = base + n;
      }
      if (node.previous != kNoIndex) {
        double work = 0;
        for (const auto& [use, length] : own.SlicesOf(n)) {
          graph_.slices.push_back({uses[use], static_cast<double>(length)});
          work += static_cast<double>(length);
        }
        graph_.edges.push_back({base + node.previous, Edge::Kind::kStretch, work});
      }
      for (; edge != own.edges.end() && edge->to == n; ++edge) AddEdge(*edge, own, base);
      AddTransfer(host, base + n);
      AddDelay(host, base + n, node.follows_launch ? latency_ : pause_);
    }
  }

  void AddEdge(const HostGraph::Edge& edge, const HostGraph& own, uint32_t base) {
    constexpr Edge::Kind kKinds[] = {Edge::Kind::kOrder, Edge::Kind::kLaunch, Edge::Kind::kRead,
                                     Edge::Kind::kOrder, Edge::Kind::kPace};
    const bool keeps_distance = edge.kind >= HostGraph::Edge::Kind::kFullQueue;
    const Picos length = keeps_distance ? own.nodes[edge.to].time - own.nodes[edge.from].time : 0;
    graph_.edges.push_back(
        {base + edge.from, kKinds[static_cast<size_t>(edge.kind)], static_cast<double>(length)});
  }

  // When the last of the edges that it has so far is ready.
  double ReadyAt(uint32_t host, uint32_t node) const {
    double last = -HUGE_VAL;
    for (const Edge& edge : std::span(graph_.edges).subspan(graph_.nodes[node].first_edge))
      last = std::max(last, TimeOf(host, edge.from) + edge.length);
    return last;
  }

  void AddTransfer(uint32_t host, uint32_t node) {
    const auto [from, group] = meetings_.sources[node];
    if (from == kNoIndex) return;
    Node& end = graph_.nodes[node];
    double length = end.time - TimeOf(host, from);
    // The end of an asynchronous call that blocked nothing is only when someone asked for its
    // result.
    const bool is_asked_for = !job_.groups[group].members[0].calls->started.empty();
    if (is_asked_for && end.time - ReadyAt(host, node) < length / 100) length = 0;
    graph_.edges.push_back({from, Edge::Kind::kTransfer, length});
    end.transfer = graph_.slices.size();
    graph_.slices.push_back({uses_of_groups_[group], std::max(length, 0.0)});
  }

  void AddDelay(uint32_t host, uint32_t node, uint32_t use) {
    const std::span edges = std::span(graph_.edges).subspan(graph_.nodes[node].first_edge);
    double ready = -HUGE_VAL;
    for (Edge& each : edges) {
      each.slack = TimeOf(host, each.from) + each.length;
      ready = std::max(ready, each.slack);
    }
    for (Edge& each : edges) each.slack = ready - each.slack;
    const double delay = graph_.nodes[node].time - ready;
    if (edges.empty() || std::abs(delay) < 1) return;

    graph_.nodes[node].delay = graph_.slices.size();
    graph_.slices.push_back({use, delay});
  }

  // The edge that is then ready last takes its place.
  void Drop(Edge& edge, uint32_t node) {
    edge.slack = HUGE_VAL;
    const uint32_t first = graph_.nodes[node].first_edge;
    const std::span all =
        std::span(graph_.edges).subspan(first, graph_.nodes[node + 1].first_edge - first);
    const double least = std::ranges::min(all, {}, &Edge::slack).slack;
    for (Edge& each : all) each.slack -= least < HUGE_VAL ? least : 0;
  }

  // Depth first.
  void Sort() {
    enum State : uint8_t { kNew, kOpen, kDone };
    SpillVector<State> states(graph_.size(), kNew);
    SpillVector<std::pair<uint32_t, uint32_t>> stack;  // A node and its next edge.
    graph_.order.reserve(graph_.size());
    const auto open = [&](uint32_t node) {
      states[node] = kOpen;
      stack.emplace_back(node, graph_.nodes[node].first_edge);
    };
    for (uint32_t root = 0; root < graph_.size(); ++root) {
      if (states[root] == kNew) open(root);
      while (!stack.empty()) {
        const uint32_t node = stack.back().first;
        if (stack.back().second == graph_.nodes[node + 1].first_edge) {
          states[node] = kDone;
          graph_.order.push_back(node);
          stack.pop_back();
          continue;
        }
        Edge& edge = graph_.edges[stack.back().second++];
        if (states[edge.from] == kOpen) Drop(edge, node);
        if (states[edge.from] == kNew) open(edge.from);
      }
    }
  }

  JobGraph& graph_;
  const Job& job_;
  const uint32_t latency_ = graph_.uses.Intern(kNoIndex, WorkKind::kLaunch, Author::kLibrary, "");
  const uint32_t pause_ = graph_.uses.Intern(kNoIndex, WorkKind::kIdle, Author::kLibrary, "");
  std::vector<uint32_t> bases_{0};
  Meetings meetings_;
  std::vector<uint32_t> uses_of_groups_;
  std::vector<std::vector<uint32_t>> steps_of_rows_;
};

}  // namespace

JobGraph::JobGraph(const Job& whole) : job(whole) { Assembler(*this).Assemble(); }

size_t JobGraph::CountRows(const Lane& lane) const {
  size_t count = 0;
  for (size_t row = 0; row < hosts[lane.host].rows.size(); ++row) count += Has(lane, row);
  return count;
}

std::string JobGraph::NameOfLane(uint32_t lane) const {
  if (lane == kNoIndex || lanes[lane].kind != HostGraph::Lane::Kind::kDevice) return "";
  return job.hosts[lanes[lane].host].unit_names[lanes[lane].unit];
}

}  // namespace fleetprof

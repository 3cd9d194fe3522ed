#include "session/stored/host_graph.h"
#include <algorithm>

namespace fleetprof::stored {

template <>
struct Form<WorkKind> : EnumForm<WorkKind::kIdle> {};
template <>
struct Form<Author> : EnumForm<Author::kUserAnnotation> {};
template <>
struct Form<HostGraph::Lane::Kind> : EnumForm<HostGraph::Lane::Kind::kProducer> {};
template <>
struct Form<HostGraph::Edge::Kind> : EnumForm<HostGraph::Edge::Kind::kPace> {};

FP_STORED_FIELDS(TimeUse, parent, kind, author, is_op, name);
FP_STORED_FIELDS(HostGraph::Lane, kind, unit);
FP_STORED_FIELDS(HostGraph::Slice, use, length);
FP_STORED_FIELDS(HostGraph::Node, time, lane, previous, step, slices_end, follows_launch);
FP_STORED_FIELDS(HostGraph::Edge, from, to, kind);
FP_STORED_FIELDS(HostGraph::Span, begin, end);

namespace {

template <typename Graph>
auto FieldsOfGraph(Graph& graph) {
  auto& [uses, lanes, nodes, slices, edges, steps, thread_has_step, calls, longest_read, producers,
         has_unseen_producer] = graph;
  return std::tie(uses, lanes, nodes, slices, edges, steps, thread_has_step, calls, longest_read,
                  producers, has_unseen_producer);
}

bool AreUsesSound(const HostGraph& graph) {
  for (uint32_t i = 0; i < graph.uses.size(); ++i) {
    if (graph.uses[i].parent != kNoIndex && graph.uses[i].parent >= i) return false;
  }
  return std::ranges::all_of(graph.producers,
                             [&](uint32_t use) { return use < graph.uses.size(); }) &&
         std::ranges::all_of(graph.slices, [&](const HostGraph::Slice& slice) {
           return slice.use < graph.uses.size() && slice.length > 0;
         });
}

bool AreNodesSound(const HostGraph& graph) {
  uint32_t slices = 0;
  for (uint32_t i = 0; i < graph.nodes.size(); ++i) {
    const HostGraph::Node& node = graph.nodes[i];
    const auto is_below = [](uint32_t index, size_t size) {
      return index == kNoIndex || index < size;
    };
    if (node.time < -kMaxPicos || node.time > 2 * kMaxPicos ||
        !is_below(node.lane, graph.lanes.size()) || !is_below(node.previous, i) ||
        !is_below(node.step, graph.steps.size()) || node.slices_end < slices)
      return false;
    slices = node.slices_end;
  }
  return slices == graph.slices.size();
}

}  // namespace

void Form<HostGraph>::Put(Encoder& out, const HostGraph& graph) {
  std::apply([&](const auto&... fields) { out.Put(fields...); }, FieldsOfGraph(graph));
}

void Form<HostGraph>::Get(Decoder& in, HostGraph& graph) {
  std::apply([&](auto&... fields) { in.Get(fields...); }, FieldsOfGraph(graph));
}

bool IsGraphSound(const HostGraph& graph, const HostSummary& host) {
  size_t calls = 0;
  for (const auto& [id, collective] : host.collectives) {
    for (const auto& [unit, own] : collective.by_unit) calls += own.blocked.size();
  }
  const size_t steps = host.unit_names.empty() ? 0 : std::max<size_t>(host.steps.list.size(), 1);
  const auto joins_nodes = [&](const auto& pair) {
    const auto [first, second] = pair;
    return std::max(first, second) < graph.nodes.size();
  };
  return AreUsesSound(graph) && AreNodesSound(graph) && graph.calls.size() == calls &&
         graph.steps.size() == steps && graph.thread_has_step.size() == steps &&
         std::ranges::all_of(graph.calls, joins_nodes) &&
         std::ranges::all_of(graph.steps, joins_nodes) &&
         std::ranges::is_sorted(graph.edges, {}, &HostGraph::Edge::to) &&
         std::ranges::all_of(graph.edges,
                             [&](const HostGraph::Edge& edge) {
                               return joins_nodes(std::pair(edge.from, edge.to));
                             }) &&
         std::ranges::all_of(graph.lanes, [&](const HostGraph::Lane& lane) {
           return lane.unit >= 0 && static_cast<size_t>(lane.unit) < host.unit_names.size();
         });
}

}  // namespace fleetprof::stored

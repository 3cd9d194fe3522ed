#include "analysis/host/layer_tree.h"
#include <algorithm>
#include <array>
#include <map>

namespace fleetprof {
namespace {

constexpr size_t kPasses = static_cast<size_t>(Pass::kOther) + 1;

struct LayerNode {
  struct InPass {
    LayerTimes self;
    LayerTimes total;
    size_t ops = 0;  // With those of its sublayers.
    const SessionOps::Entry* longest = nullptr;
  };

  void Add(const SessionOps::Entry& op) {
    constexpr int kDeepest = 64;
    const Layer& layer = op.facts->layer;
    const OpTotals own = op.totals.Own(*op.facts);
    const LayerTimes times{own.self, op.facts->communicates ? own.self : 0, own.work.flops};
    const std::string_view id = layer.id();
    LayerNode* node = this;
    size_t id_at = 0;
    size_t path_at = 0;
    for (int depth = 0;; ++depth) {
      InPass& in_pass = node->passes[static_cast<size_t>(layer.pass)];
      in_pass.total.Add(times);
      ++in_pass.ops;
      if (id_at >= id.size() || depth == kDeepest) {
        in_pass.self.Add(times);
        if (in_pass.longest == nullptr) in_pass.longest = &op;
        return;
      }
      const size_t id_end = std::min(id.find('/', id_at), id.size());
      const size_t path_end = std::min(layer.path.find('/', path_at), layer.path.size());
      node = &node->children[id.substr(id_at, id_end - id_at)];
      node->path = std::string_view(layer.path).substr(0, path_end);
      id_at = id_end + 1;
      path_at = path_end + 1;
    }
  }

  std::string_view path;
  std::array<InPass, kPasses> passes;
  std::map<std::string_view, LayerNode> children;
};

// The nodes that one row stands for.
struct Repeats {
  void Add(const LayerNode& node) {
    nodes.push_back(&node);
    // Repeats may differ in whether they are checkpointed, and in how long they wait for others.
    for (const Pass pass : {Pass::kForward, Pass::kBackward, Pass::kOther}) {
      const LayerTimes& own = node.passes[static_cast<size_t>(pass)].total;
      compute += own.time - own.communication;
      flops += own.flops.value_or(0);
    }
  }

  std::vector<const LayerNode*> nodes;
  double compute = 0;
  double flops = 0;
};

// Cuts sorted values where one exceeds the median of those before it by more than `factor`.
template <typename Take>
void ForEachCluster(std::span<Repeats> all, double Repeats::* measure, double factor,
                    const Take& take) {
  std::ranges::stable_sort(all, {}, measure);
  for (size_t first = 0, last = 1; first < all.size(); ++last) {
    if (last < all.size() && all[last].*measure <= factor * all[(first + last) / 2].*measure)
      continue;
    take(all.subspan(first, last - first));
    first = last;
  }
}

std::vector<std::vector<const LayerNode*>> SublayersOf(std::span<const LayerNode* const> parents) {
  std::map<std::string_view, Repeats> by_name;
  for (const LayerNode* parent : parents) {
    for (const auto& [name, child] : parent->children) by_name[name].Add(child);
  }
  std::map<std::string, std::vector<Repeats>> by_pattern;
  for (auto& [name, repeats] : by_name)
    by_pattern[PatternOfLayer(name)].push_back(std::move(repeats));
  std::vector<std::vector<const LayerNode*>> rows;
  for (auto& [pattern, all] : by_pattern) {
    ForEachCluster(all, &Repeats::flops, 1.2, [&](std::span<Repeats> alike) {
      ForEachCluster(alike, &Repeats::compute, 1.6, [&](std::span<Repeats> repeats) {
        std::vector<const LayerNode*>& row = rows.emplace_back();
        for (const Repeats& each : repeats)
          row.insert(row.end(), each.nodes.begin(), each.nodes.end());
      });
    });
  }
  return rows;
}

double TimeIn(Pass pass, std::span<const LayerNode* const> nodes) {
  double time = 0;
  for (const LayerNode* node : nodes) time += node->passes[static_cast<size_t>(pass)].total.time;
  return time;
}

void AddLayerRows(Pass pass, std::span<const LayerNode* const> nodes, size_t depth,
                  std::vector<LayerRow>& rows) {
  LayerRow row{.depth = depth, .pass = pass};
  std::vector<std::string_view> paths;
  const SessionOps::Entry* longest = nullptr;
  for (const LayerNode* node : nodes) {
    const LayerNode::InPass& own = node->passes[static_cast<size_t>(pass)];
    if (own.ops == 0) continue;
    paths.push_back(node->path);
    row.self.Add(own.self);
    row.total.Add(own.total);
    for (const LayerNode::InPass& each : node->passes) row.in_all_passes += each.total.time;
    if (own.longest != nullptr &&
        (longest == nullptr || own.longest->totals.self > longest->totals.self))
      longest = own.longest;
  }
  if (paths.empty()) return;
  row.layer = NameOfRepeats(paths);
  row.repeats = paths.size();
  row.longest_op = longest == nullptr ? nullptr : longest->facts;
  rows.push_back(std::move(row));
  std::vector<std::vector<const LayerNode*>> sublayers = SublayersOf(nodes);
  std::ranges::stable_sort(sublayers, std::greater(),
                           [&](const auto& each) { return TimeIn(pass, each); });
  for (const std::vector<const LayerNode*>& each : sublayers)
    AddLayerRows(pass, each, depth + 1, rows);
}

}  // namespace

void LayerTimes::Add(const LayerTimes& other) {
  time += other.time;
  communication += other.communication;
  AddKnown(flops, other.flops);
}

std::vector<LayerRow> LayerTree(std::span<const SessionOps::Entry> ops) {
  LayerNode root;
  for (const SessionOps::Entry& op : ops) root.Add(op);
  const LayerNode* const top[] = {&root};
  std::vector<LayerRow> rows;
  for (size_t pass = 0; pass < kPasses; ++pass) AddLayerRows(static_cast<Pass>(pass), top, 0, rows);
  return rows;
}

}  // namespace fleetprof

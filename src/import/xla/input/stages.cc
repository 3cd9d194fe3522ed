#include "import/xla/input/stages.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "base/spill.h"
#include "import/xla/input/calls.h"
#include "import/xla/input/iterators.h"

namespace fleetprof {
namespace {

constexpr size_t kMaxDepth = 500;
// A call that finds its element ready takes a few microseconds.
constexpr double kSlowCall = 50e6;

// "Map" for Iterator::Root::Map.
std::string_view LastOf(std::string_view path) {
  const size_t separator = path.rfind("::");
  return separator == std::string_view::npos ? path : path.substr(separator + 2);
}

// What tells an input from its siblings: "[1]Map" for Zip[1]::Map. A stage that opens an iterator
// for each file or epoch numbers those too, but they are all one stage.
std::string PlaceOf(const Iterator& iterator) {
  const std::string_view path = iterator.path;
  const std::string_view kind = LastOf(path);
  const std::string_view consumer =
      LastOf(path.substr(0, std::max<size_t>(path.size() - kind.size(), 2) - 2));
  const size_t bracket = consumer.find('[');
  if (bracket == std::string_view::npos) return std::string(kind);
  const auto is = [&](std::string_view word) { return consumer.find(word) != consumer.npos; };
  const bool is_series = is("FlatMap") || is("Repeat") || (is("Interleave") && !is("Directed"));
  return fmt::format("{}{}", is_series ? "[]" : consumer.substr(bracket), kind);
}

// tf.data calls a dataset that has no name "MapDataset:6", which says nothing new.
std::string LabelOf(const Iterator& iterator) {
  const std::string& label = iterator.label;
  const size_t colon = label.find_last_not_of("0123456789");
  const bool is_generated = iterator.is_tf_data && colon != std::string::npos &&
                            label[colon] == ':' && label.find("Dataset") != std::string::npos;
  return is_generated ? "" : label;
}

class Pipelines {
 public:
  explicit Pipelines(std::vector<Iterator> iterators)
      : iterators_(std::move(iterators)), node_of_(iterators_.size()) {}

  absl::StatusOr<std::vector<Stage>> Stages() && {
    for (size_t i = 0; i < iterators_.size(); ++i) FP_RETURN_IF_ERROR(Place(i, 0));
    std::vector<std::vector<Stage>> pipelines;
    for (const size_t root : InOrder(roots_)) pipelines.push_back(StagesOf(root));
    std::ranges::stable_sort(pipelines, std::greater(),
                             [](const auto& stages) { return stages.front().pipeline_wait; });
    std::vector<Stage> all;
    for (std::vector<Stage>& stages : pipelines) {
      const size_t offset = all.size();
      for (Stage& stage : stages) {
        if (stage.parent) *stage.parent += offset;
        all.push_back(std::move(stage));
      }
    }
    return all;
  }

 private:
  using Children = std::map<std::string, size_t>;

  struct Node {
    Stage stage;
    SpillVector<Interval> calls;
    Children inputs;
  };

  // Gives the iterator's calls to its stage, once those that it feeds have theirs.
  absl::Status Place(size_t index, size_t descendants) {
    if (node_of_[index]) return absl::OkStatus();
    const Iterator& iterator = iterators_[index];
    if (iterator.consumer && descendants <= kMaxDepth) {
      FP_RETURN_IF_ERROR(Place(*iterator.consumer, descendants + 1));
    }
    const std::optional<size_t> parent =
        iterator.consumer ? node_of_[*iterator.consumer] : std::nullopt;
    const size_t depth = parent ? nodes_[*parent].stage.depth + 1 : 0;
    if (std::max(depth, descendants) > kMaxDepth) {
      return absl::OutOfRangeError(
          fmt::format("its input stages feed themselves, or are over {} deep", kMaxDepth));
    }
    std::string key = iterator.is_tf_data ? PlaceOf(iterator) : std::to_string(index);
    if (!parent) key += fmt::format(" {}", iterator.consumer_id.value_or(index));
    const auto [entry, is_new] =
        (parent ? nodes_[*parent].inputs : roots_).try_emplace(key, nodes_.size());
    node_of_[index] = entry->second;
    if (is_new) {
      const std::string_view kind = iterator.is_tf_data ? LastOf(iterator.path) : iterator.path;
      nodes_.push_back({{.depth = depth,
                         .kind = std::string(kind),
                         .label = LabelOf(iterator),
                         .is_async = RunsAhead(kind)}});
    }
    Node& node = nodes_[*node_of_[index]];
    node.calls.insert(node.calls.end(), iterator.calls.begin(), iterator.calls.end());
    node.stage.calls += iterator.calls.size();
    node.stage.self += iterator.self;
    for (const Interval& call : iterator.calls)
      node.stage.total += static_cast<double>(call.length());
    return absl::OkStatus();
  }

  std::vector<size_t> InOrder(const Children& children) const {
    std::vector<size_t> nodes;
    for (const auto& [key, node] : children) nodes.push_back(node);
    std::ranges::stable_sort(nodes, std::greater(),
                             [&](size_t n) { return nodes_[n].stage.total; });
    return nodes;
  }

  std::vector<Stage> StagesOf(size_t root) const {
    const Interval always{-kMaxPicos, 2 * kMaxPicos};
    std::vector<Stage> stages;
    Append(root, std::nullopt, Share({&always, 1}, {&root, 1}).front(), stages);
    Picos wait = 0;
    for (const Stage& stage : stages) wait += stage.blocked;
    for (Stage& stage : stages) stage.pipeline_wait = wait;
    if (stages.front().total >= kSlowCall * static_cast<double>(stages.front().calls)) {
      std::ranges::max_element(stages, {}, &Stage::blocked)->is_bottleneck = true;
    }
    return stages;
  }

  // `waits` are the times at which the consumer, and every stage down to this one, was waiting.
  void Append(size_t node, std::optional<size_t> parent, SpillVector<Interval> waits,
              std::vector<Stage>& stages) const {
    const std::vector<size_t> inputs = InOrder(nodes_[node].inputs);
    std::vector<SpillVector<Interval>> shares = Share(waits, inputs);
    const size_t index = stages.size();
    Stage& stage = stages.emplace_back(nodes_[node].stage);
    stage.parent = parent;
    stage.blocked = CoveredLength(std::move(waits));
    for (const SpillVector<Interval>& share : shares) stage.blocked -= CoveredLength(share);
    for (size_t i = 0; i < inputs.size(); ++i)
      Append(inputs[i], index, std::move(shares[i]), stages);
  }

  // The parts of `waits`, which are in order, during which each of the nodes was being called.
  // Where calls overlap, the one that began first has the time.
  std::vector<SpillVector<Interval>> Share(std::span<const Interval> waits,
                                           std::span<const size_t> nodes) const {
    SpillVector<std::tuple<Picos, size_t, Picos>> calls;
    for (size_t i = 0; i < nodes.size(); ++i) {
      for (const Interval& call : nodes_[nodes[i]].calls)
        calls.emplace_back(call.begin, i, call.end);
    }
    std::ranges::sort(calls);
    std::vector<SpillVector<Interval>> shares(nodes.size());
    Picos taken_until = -kMaxPicos;
    for (const auto& [start, i, end] : calls) {
      const Picos begin = std::max(start, taken_until);
      if (begin >= end) continue;
      taken_until = end;
      for (auto wait = std::ranges::upper_bound(waits, begin, {}, &Interval::end);
           wait != waits.end() && wait->begin < end; ++wait) {
        shares[i].push_back({std::max(wait->begin, begin), std::min(wait->end, end)});
      }
    }
    return shares;
  }

  const std::vector<Iterator> iterators_;
  std::vector<std::optional<size_t>> node_of_;
  std::vector<Node> nodes_;
  Children roots_;
};

}  // namespace

absl::StatusOr<std::vector<Stage>> MapStages(const HostSlice& host) {
  FP_ASSIGN_OR_RETURN(std::vector<Iterator> iterators, FindIterators(host));
  return Pipelines(std::move(iterators)).Stages();
}

}  // namespace fleetprof

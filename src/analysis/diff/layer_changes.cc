#include "analysis/diff/layer_changes.h"
#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include "model/layer.h"

namespace fleetprof {
namespace {

void AddTo(Change& sum, const Change& part) {
  sum = {sum.a + part.a, sum.b + part.b,
         sum.margin && part.margin ? std::optional(*sum.margin + *part.margin) : std::nullopt};
}

LayerChange Joined(std::span<const LayerChange* const> repeats) {
  LayerChange sum{
      .communicates = repeats[0]->communicates, .repeats = repeats.size(), .change = {.margin = 0}};
  std::vector<std::string_view> paths;
  for (const LayerChange* each : repeats) {
    paths.push_back(each->layer);
    AddTo(sum.change, each->change);
  }
  sum.layer = NameOfRepeats(paths);
  return sum;
}

// The scopes that a path lies in, and the path itself.
std::vector<std::string_view> PathsTo(std::string_view path) {
  std::vector<std::string_view> paths;
  for (size_t end = path.find('/'); end != path.npos; end = path.find('/', end + 1))
    paths.push_back(path.substr(0, end));
  if (!path.empty()) paths.push_back(path);
  return paths;
}

}  // namespace

std::vector<LayerChange> FoldRepeats(std::span<const LayerChange> layers) {
  const auto size_of = [](const LayerChange* each) { return std::abs(each->change.Difference()); };
  std::map<std::tuple<std::string, bool, Verdict>, std::vector<const LayerChange*>> alike;
  for (const LayerChange& each : layers)
    alike[{PatternOfLayer(each.layer), each.communicates, each.change.Judge()}].push_back(&each);
  std::vector<LayerChange> folded;
  for (auto& [key, all] : alike) {
    std::ranges::stable_sort(all, std::greater(), size_of);
    const bool is_noise = std::get<Verdict>(key) == Verdict::kWithinNoise;
    for (auto first = all.begin(); first != all.end();) {
      // Noise differs in size by chance, but a layer that doubled or halved is worth a look.
      const Change& largest = (*first)->change;
      const bool stands_out = !is_noise || size_of(*first) > std::min(largest.a, largest.b);
      const auto last = std::find_if(first, all.end(), [&](const LayerChange* each) {
        return stands_out && size_of(each) < size_of(*first) / 2;
      });
      folded.push_back(Joined({first, last}));
      first = last;
    }
  }
  std::ranges::stable_sort(folded, std::greater(), [](const LayerChange& each) {
    return std::pair(each.change.IsBeyondNoise(), std::abs(each.change.Difference()));
  });
  return folded;
}

std::optional<LayerChange> LayerThatChanged(std::span<const LayerChange> layers,
                                            const Change& whole, bool with_communication) {
  constexpr double kMostOfIt = 0.7;
  constexpr double kLeastOfWhole = 0.2;
  struct Subtree {
    Change change{.margin = 0};
    double moved = 0;  // Beyond noise, in the direction of the whole.
    std::set<std::string_view> repeats;
  };
  // By path, and by the pattern that repeats share.
  std::map<std::string, Subtree> subtrees;
  double moved = 0;
  double all_ms = 0;
  for (const LayerChange& each : layers) {
    if (each.communicates && !with_communication) continue;
    const double own = each.change.IsBeyondNoise()
                           ? std::max(each.change.Difference() / whole.Difference(), 0.0)
                           : 0;
    moved += own;
    if (!each.layer.empty()) all_ms += each.change.a;
    for (const std::string_view path : PathsTo(each.layer)) {
      for (const std::string& key : std::set{std::string(path), PatternOfLayer(path)}) {
        Subtree& subtree = subtrees[key];
        AddTo(subtree.change, each.change);
        subtree.moved += own;
        subtree.repeats.insert(path);
      }
    }
  }
  // One layer says more than a pattern, however deep that is.
  const Subtree* found = nullptr;
  std::pair<bool, ptrdiff_t> best{false, -1};
  for (const auto& [key, subtree] : subtrees) {
    const bool is_whole_model =
        subtree.change.a > 0.9 * all_ms && subtree.repeats.size() == 1 && subtrees.size() > 2;
    if (subtree.moved < std::max(kMostOfIt * moved, kLeastOfWhole) || is_whole_model) continue;
    const std::pair rank(subtree.repeats.size() == 1, std::ranges::count(key, '/'));
    if (rank > best) std::tie(found, best) = std::pair(&subtree, rank);
  }
  if (found == nullptr) return std::nullopt;
  const std::vector<std::string_view> paths(found->repeats.begin(), found->repeats.end());
  return LayerChange{
      .layer = NameOfRepeats(paths), .repeats = paths.size(), .change = found->change};
}

}  // namespace fleetprof

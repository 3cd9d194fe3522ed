#include "analysis/replay/naming.h"
#include <algorithm>

namespace fleetprof {

Namer::Namer(const JobGraph& graph) : uses_(graph.uses), is_loop_(uses_.size()) {
  std::vector<double> launching(uses_.size());
  for (const auto& [use, length] : graph.slices) {
    if (uses_[use].kind == WorkKind::kLaunch && uses_[use].parent != kNoIndex)
      launching[use] += length;
  }
  for (uint32_t use = uses_.size(); use-- > 0;) {
    if (uses_[use].parent != kNoIndex) launching[uses_[use].parent] += launching[use];
  }
  for (uint32_t use = 0; use < uses_.size(); ++use)
    is_loop_[use] =
        uses_[use].kind == WorkKind::kHostCode && launching[use] > launching[UseTable::kRoot] / 2;
  is_loop_[UseTable::kRoot] = true;
}

uint32_t Namer::TaskOf(uint32_t use) const {
  while (!is_loop_[use] && uses_[use].parent != kNoIndex && !is_loop_[uses_[use].parent])
    use = uses_[use].parent;
  return use;
}

NamedUse Namer::Name(const TimeByUse& times) const {
  const auto most_of = [](const auto& map) {
    return *std::ranges::max_element(map, {}, [](const auto& entry) { return entry.second; });
  };
  if (times.empty()) return {};
  std::map<std::pair<WorkKind, bool>, double> by_kind;
  for (const auto& [use, time] : times) by_kind[{uses_[use].kind, uses_[use].is_op}] += time;
  const auto [kind, is_op] = most_of(by_kind).first;

  // By span, the time inside each of its children. The last holds the roots.
  std::map<uint32_t, TimeByUse> children;
  for (const auto& [leaf, time] : times) {
    if (uses_[leaf].kind != kind || uses_[leaf].is_op != is_op) continue;
    for (uint32_t use = leaf; use != kNoIndex; use = uses_[use].parent)
      children[uses_[use].parent][use] += time;
  }
  auto [at, time] = std::pair<uint32_t, double>(most_of(children[kNoIndex]));
  NamedUse named{at, kind, is_op, uses_[at].name, "", time};
  while (children.contains(at)) {
    const auto [child, inside] = most_of(children[at]);
    const auto own = times.find(at);
    // Below the loop the largest is named, however small. Further in, it must have most of the
    // time.
    if (inside < (is_loop_[at] ? (own == times.end() ? 0 : own->second) : time * 2 / 3)) break;
    const TimeUse& span = uses_[child];
    const TimeUse& best = uses_[named.use];
    // A checkpoint goes by the call that starts it. A wait is named after its producer.
    const bool is_settled = best.kind == WorkKind::kCheckpoint && best.author != Author::kLibrary;
    const bool is_better = span.author != Author::kLibrary && span.author >= best.author;
    if (is_loop_[named.use] || (!is_settled && (is_better || (best.author == Author::kLibrary &&
                                                              span.kind != best.kind)))) {
      named = {child, kind, is_op, span.name, "", inside};
    } else if (span.author != Author::kLibrary) {
      named.inner = span.name;
    }
    std::tie(at, time) = std::pair(child, inside);
  }
  return named;
}

}  // namespace fleetprof

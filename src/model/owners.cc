#include "model/links.h"

namespace fleetprof {
namespace {

constexpr uint32_t kNotAsked = UINT32_MAX;
constexpr uint32_t kNobody = UINT32_MAX - 1;

}  // namespace

Owners::Owners(const Links& links, std::span<const EventRef> roots)
    : links_(links), owners_(links.parents_.size(), kNotAsked) {
  for (uint32_t i = 0; i < roots.size(); ++i) {
    if (const Links::Node node = links.NodeOf(roots[i]); node != Links::kNoNode) owners_[node] = i;
  }
}

Links::Node Owners::NextToTry(const Search& search) const {
  const std::span<const Links::Edge> causes = Links::EdgesOf(links_.causes_, search.node);
  if (search.tried < causes.size()) return causes[search.tried].second;
  return search.tried == causes.size() ? links_.parents_[search.node] : Links::kNoNode;
}

std::optional<uint32_t> Owners::Of(EventRef event) {
  const Links::Node asked = links_.NodeOf(event);
  if (asked == Links::kNoNode) {
    const std::optional<EventRef> program = links_.Parent(event);
    return program ? Of(*program) : std::nullopt;
  }

  // A node is nobody's while it is on the stack, which ends any cycle.
  const auto begin_search = [&](Links::Node node) {
    owners_[node] = kNobody;
    stack_.push_back({node});
  };
  if (owners_[asked] == kNotAsked) begin_search(asked);
  while (!stack_.empty()) {
    Search& search = stack_.back();
    const Links::Node next = NextToTry(search);
    if (next == Links::kNoNode) {
      stack_.pop_back();
    } else if (owners_[next] == kNotAsked) {
      begin_search(next);
    } else if (owners_[next] == kNobody) {
      ++search.tried;
    } else {
      owners_[search.node] = owners_[next];
      stack_.pop_back();
    }
  }
  return owners_[asked] == kNobody ? std::nullopt : std::optional(owners_[asked]);
}

}  // namespace fleetprof

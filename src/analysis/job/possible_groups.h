#pragma once

#include <span>
#include <string_view>
#include <vector>
#include "analysis/job/member.h"

namespace fleetprof {

struct ChosenGroup {
  std::string_view name;
  std::vector<size_t> members;  // Their indexes, in rising order.
};

// Splits the callers of a barrier by the groups that each is known to be in, which lie beside
// them. A group fits if none of its members ever leaves a call before another has entered it. Empty
// unless that places every member.
std::vector<ChosenGroup> ChooseAmongPossibleGroups(
    std::span<const Member> members, std::span<const std::span<const std::string>> possible);

}  // namespace fleetprof

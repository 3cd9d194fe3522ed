#pragma once

#include <span>
#include <vector>

#include "analysis/job/member.h"

namespace fleetprof {

// Whether the layout says that so many callers of a collective are one group.
inline bool HoldsAll(const GroupLayout& layout, size_t callers) {
  return layout.IsOneGroup() && (layout.size == 0 || callers <= layout.size);
}

// Splits the members of a collective into its groups, as lists of indexes in rising order. A file
// may say how large a group is, but no profile says which device has which id in it. So a group is
// told by its members leaving the collective together.
std::vector<std::vector<size_t>> SplitIntoGroups(std::span<const Member> members,
                                                 const GroupLayout& layout);

}  // namespace fleetprof

#pragma once

#include <span>
#include <vector>

#include "analysis/job/member.h"

namespace fleetprof {

// Splits the members of a collective into its groups, as lists of indexes in rising order. The HLO
// says how large a group is, but no profile says which device has which id in it. So a group is
// told by its members leaving the collective together.
std::vector<std::vector<size_t>> SplitIntoGroups(std::span<const Member> members,
                                                 const GroupLayout& layout);

}  // namespace fleetprof

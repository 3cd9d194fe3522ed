// Finds the peer of each send and receive, where no file names it.
#pragma once

#include <span>

#include "analysis/job/member.h"

namespace fleetprof {

// Lists of indexes, in order of their devices: two for a pair, and one for a member whose other end
// cannot be told. A send ends with its receive, so the two keep choosing each other as the nearest.
std::vector<std::vector<size_t>> PairSendsAndReceives(std::span<const Member> members);

}  // namespace fleetprof

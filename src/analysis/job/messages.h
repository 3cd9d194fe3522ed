// Matches sends with receives where no file names the peers, and these change from call to call.
#pragma once

#include <span>
#include <vector>
#include "analysis/job/process_groups.h"

namespace fleetprof {

// A send and its receive, in either order.
struct Message {
  struct End {
    uint32_t group;  // Its one member made the call.
    uint32_t call;
  };
  End first;
  End second;
};

// For the sends and receives that are in no pair, as when one op serves both neighbours of a stage
// and the file names neither. A call that keeps ending just after another device has begun one
// shows that the two are neighbours. Their calls are then matched one by one, by their times.
std::vector<Message> MatchLooseCalls(std::span<const ProcessGroup> groups);

}  // namespace fleetprof

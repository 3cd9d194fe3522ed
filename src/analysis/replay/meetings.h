// Ties each collective's end to its members' arrivals.
#pragma once

#include <span>
#include "analysis/job/job.h"

namespace fleetprof {

// The nodes of the hosts are numbered in turn, and these follow them.
struct Meetings {
  // It happens when the last of some members has arrived.
  struct Meeting {
    double time;
    uint32_t causes_end;  // Its causes begin where those of the one before it end.
  };

  // What the end of a call waits for.
  struct Source {
    uint32_t node = kNoIndex;  // A meeting, or the call's own arrival if it met no other.
    uint32_t group = 0;
  };

  SpillVector<Meeting> list;
  SpillVector<uint32_t> causes;
  SpillVector<Source> sources;  // By the hosts' nodes.
};

// A call's end waits for the members that had arrived by then: all of them, in an all-reduce, but
// perhaps none for a send into a buffer. `bases` has the number of each host's first node, and then
// the total.
Meetings FindMeetings(const Job& job, std::span<const uint32_t> bases);

}  // namespace fleetprof

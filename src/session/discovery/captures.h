// Which of PyTorch's traces are one capture. No field says so: they are if they have one world
// size, no rank twice, and were recorded together. docs/sessions.md gives the rules.
#pragma once

#include <vector>

#include "session/discovery/found_traces.h"
#include "session/discovery/overlaps.h"

namespace fleetprof {

// Ranks whose first events lie this close began together, if no rank began twice around then. It
// allows for clocks that differ and for a rank that idles at first.
inline constexpr int64_t kBeganTogetherNs = 5'000'000'000;

struct Capture {
  explicit Capture(FoundTrace* trace);

  std::vector<FoundTrace*> traces;  // The readable ones first.
  // What its processes are to each other, such as rank3. Empty for one that has no peers.
  HostSet ranks;
  // Another capture of as many ranks ran at the same time, and only times told the two apart.
  bool is_doubtful = false;

  const TraceOutline& outline() const { return traces.front()->outline; }
  bool has_all_ranks() const {
    return std::ssize(traces) >= outline().world_size.value_or(INT64_MAX);
  }
};

// Joins those of `parts` that are one capture. It reads a whole file only where the heads leave
// that open.
std::vector<Capture> JoinCaptures(std::vector<Capture> parts, const TraceReader& reader);

}  // namespace fleetprof

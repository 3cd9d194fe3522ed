// Makes hosts and sessions of the JSON files that a search found.
#pragma once

#include "session/discovery/discovery.h"
#include "session/discovery/found_traces.h"

namespace fleetprof {

// Adds to `found.folders`: XLA's traces as hosts of their folder, and a session for each capture of
// PyTorch's. The sessions have no names yet.
void AddTraceSessions(FoundFolders& found, Merging merging, const TraceReader& reader);

}  // namespace fleetprof

// The events that stand for a server's requests and batches.
#pragma once

#include <vector>

#include "model/event_ref.h"

namespace fleetprof {

// Both are in order of their starts. All last longer than 0.
struct ServingRoots {
  std::vector<EventRef> requests;
  std::vector<EventRef> batches;
};

// A session that its thread runs inside a request or a batch is only a part of that one.
// It reads nothing from the file, and no event unless some type has a fitting name or mark.
ServingRoots FindServingRoots(const Trace& trace);

bool IsRequestOrBatch(const EventType& type);

}  // namespace fleetprof

// The stored form of a host's graph.
#pragma once

#include "analysis/host/host_summary.h"
#include "session/stored/codec.h"

namespace fleetprof::stored {

template <>
struct Form<HostGraph> {
  static void Put(Encoder& out, const HostGraph& graph);
  static void Get(Decoder& in, HostGraph& graph);
};

// Whether every index in it leads somewhere, and it lies beside the host's steps and calls.
bool IsGraphSound(const HostGraph& graph, const HostSummary& host);

}  // namespace fleetprof::stored

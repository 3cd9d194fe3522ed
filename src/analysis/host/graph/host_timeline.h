// What a host is doing at each instant, as one flow of control.
#pragma once

#include <vector>
#include "analysis/host/graph/thread_timeline.h"
#include "model/importer.h"

namespace fleetprof {

struct HostTimeline {
  // The thread that drives the steps, with what other threads do for it while it is silent. Its
  // waits are those that the file records and those that are inferred. Empty with no such thread.
  Pieces pieces;
  // Input, compilation and transfers on the other threads, which a device may be waiting for.
  Pieces background;
  // The user's own spans on each thread that may fill a queue.
  std::vector<Pieces> producers;
  std::vector<uint32_t> awaited_uses;  // Those of them that `pieces` waited for.
  bool has_unseen_producer = false;
};

HostTimeline ReadHostTimeline(const HostModel& model, const ProgramRuns& runs, const Steps& steps,
                              Grain grain, UseTable& uses);

// The one that marks the most steps, or else has the most events. Null if none drives steps
// or runs Python.
const LabelledTrack* FindMainThread(std::span<const LabelledTrack> tracks);

}  // namespace fleetprof

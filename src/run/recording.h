// One window on all the ranks of this machine.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "proto/profiler_service.pb.h"
#include "run/packing.h"
#include "run/roster.h"
#include "run/window_plan.h"

namespace fleetprof::run {

struct RecordedRank {
  proto::RankReport::Rank report;
  PackedTrace trace;             // Empty if it gave none.
  bool ended_recording = false;  // Its process ended with the profiler on.
};

// Offers the window to each rank, and returns once each has written its trace or never will. The
// files go to `folder`, which is made for that and then removed.
//
// When `abandoned`, which is polled from several threads, ranks that have yet to take the offer are
// left alone and no trace is kept. The others cannot be stopped, so it still waits for them.
absl::StatusOr<std::vector<RecordedRank>> Record(const WindowPlan& plan, Roster& roster,
                                                 const std::string& folder,
                                                 const std::function<bool()>& abandoned);

}  // namespace fleetprof::run

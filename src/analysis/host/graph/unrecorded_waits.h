// Many waits have no span. A thread that is silent, and keeps going on just as other work ends,
// waited for that work.
#pragma once

#include "analysis/host/graph/host_timeline.h"

namespace fleetprof {

// Turns the silences that keep ending just after the devices' work into waits for that work.
void MarkWaitsForDevices(const HostModel& model, const ProgramRuns& runs, const Steps& steps,
                         const UseTable& uses, Grain grain, Pieces& pieces);

// Turns those that keep ending with a producer's span into waits for a queue, and gives each wait
// for a queue the name of what its producer was doing.
void FollowQueues(const UseTable& uses, Grain grain, HostTimeline& timeline);

}  // namespace fleetprof

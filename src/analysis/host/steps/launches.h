// Ties the work of devices to the step that launched it, which may be long over by then.
#pragma once

#include "analysis/host/steps/markers.h"
#include "model/importer.h"

namespace fleetprof {

// Moves each of the `marked` steps to where its work ran: it begins once it is launched and the
// work before it is done. Nothing if no launch leads to any work.
std::optional<Steps> FollowLaunches(const Steps& marked, const HostModel& model,
                                    const ProgramRuns& runs);

// Gives a TPU's own `steps` the name and numbers of the marked ones that launched them, if that can
// be told. False if the two are not the same steps: the launches show that, or the markers are of
// several kinds.
bool NumberAfterLaunches(const MarkedSteps& all, const Trace& trace, const ProgramRuns& runs,
                         HostSteps& steps);

// The host's threads are in the `launching` steps, which lie beside `steps`.
void ShareWithHostPlanes(const Steps& launching, const Trace& trace, HostSteps& steps);

}  // namespace fleetprof

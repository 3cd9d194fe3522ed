// Ties the work of accelerators to the step that launched it, which may be long over by then.
// `unlinked` is as for FindSteps.
#pragma once

#include "model/steps.h"

namespace fleetprof {

// Moves each of the host's `marked` steps to where its work ran: it begins once it is launched and
// the work before it is done. They stay where they are if no launch leads to an accelerator.
HostSteps FollowLaunches(Steps marked, const Trace& trace, const Labels& labels,
                         absl::Status& unlinked);

// Gives a TPU's own `steps` the name and numbers of the `marked` ones that launched them, if that
// can be told.
void NumberAfterLaunches(const Steps& marked, const Trace& trace, HostSteps& steps,
                         absl::Status& unlinked);

}  // namespace fleetprof

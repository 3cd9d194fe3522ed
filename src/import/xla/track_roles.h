// What each line of an XSpace holds.
#pragma once

#include "model/trace.h"

namespace fleetprof {

// Also gives each type of event the plain name of its op, and its program's name.
void AssignRoles(Trace& trace);

bool IsLaunch(const EventType& type);

}  // namespace fleetprof

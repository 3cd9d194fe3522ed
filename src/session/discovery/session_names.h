#pragma once

#include "session/discovery/discovery.h"

namespace fleetprof {

// Names each session, and each folder that one is merged from, as ListedSession says.
void NameSessions(FoundFolders& found);

}  // namespace fleetprof

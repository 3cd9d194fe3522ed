// Reads which event of an XSpace led to which.
#pragma once

#include "model/links.h"

namespace fleetprof {

// Reads the tracks that take part from the file again. The trace must outlive the result.
absl::StatusOr<Links> FindLinks(const Trace& trace);

// Nests the launches that lie on lines of their own in the events of their threads.
void NestLaunchLines(const Trace& trace, Links& links);

}  // namespace fleetprof

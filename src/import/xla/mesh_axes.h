#pragma once

#include <map>
#include <string>
#include "base/status.h"
#include "model/collectives.h"
#include "model/trace.h"

namespace fleetprof {

// As Importer::FindMeshAxes. XLA names the mesh in only some of a program's collectives. The others
// are named by having the same groups as some axes of that mesh.
absl::StatusOr<std::map<CollectiveId, std::string>> FindMeshAxes(const Trace& trace,
                                                                 const Collectives& collectives);

}  // namespace fleetprof

// When each compiled program ran, and which call of the host asked for it.
#pragma once

#include "model/importer.h"

namespace fleetprof {

// As Importer::FindRuns. A TPU records its runs, and a CPU's ops name theirs. TensorFlow's
// functions count as programs where nothing is compiled.
ProgramRuns FindRuns(const HostModel& model, absl::Status& unlinked);

}  // namespace fleetprof

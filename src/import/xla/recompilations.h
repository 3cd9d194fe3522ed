#pragma once

#include <vector>
#include "import/xla/program_library.h"
#include "model/importer.h"

namespace fleetprof {

// As Importer::FindRecompilations. It compares the parameters of programs of one name, so both must
// have run in the capture, and the file must hold their HLO.
std::vector<Recompilation> FindRecompilations(const HostModel& model, ProgramLibrary& library);

}  // namespace fleetprof

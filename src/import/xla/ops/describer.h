// Finds out what each op is, from the HLO and from what its events state.
#pragma once

#include <map>
#include <span>
#include <string>

#include "import/xla/program_library.h"
#include "model/importer.h"

namespace fleetprof {

// As Importer::DescribeOps.
absl::StatusOr<OpDescriptions> DescribeOps(const HostModel& model, ProgramLibrary& library);

// With no cost and no program's name.
OpFacts FactsOfInstruction(std::shared_ptr<const hlo::Module> module,
                           const hlo::Instruction& instruction);

// Both are empty where they are not known. A stack has a frame a line, the outermost first.
std::string ExpressionOf(const OpFacts& facts);
std::string StackOf(const OpFacts& facts);

}  // namespace fleetprof

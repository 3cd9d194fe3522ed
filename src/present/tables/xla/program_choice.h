// Decides which program and op a table is about.
#pragma once

#include <span>

#include "analysis/xla/program_usage.h"
#include "present/tables/definition.h"

namespace fleetprof {

// Those that took the most time first, then the largest.
std::vector<const Programs::value_type*> RankPrograms(const Programs& programs);

struct ChosenProgram {
  const ProgramKey& key;
  const Program& program;
  const hlo::Module& module;
  const hlo::Instruction* op;  // The one that the focus names, if it names any.
};

// Calls `fill` for the program that the focus means, and adds a note where that was not named. With
// no HLO to show, the answer says why. NOT_FOUND or INVALID_ARGUMENT, with the candidates, if a
// name fits none or several.
absl::StatusOr<Answer> AnswerForProgram(
    const Focus& focus, std::span<const HostPart<Programs>> hosts,
    const std::function<absl::StatusOr<Answer>(const ChosenProgram&)>& fill);

// Why such a table is empty when the files have no programs at all.
inline constexpr char kNoPrograms[] = "the capture holds no compiled program";

// The columns that such tables share.
TableColumn ProgramColumn();
TableColumn ProgramIdColumn();
TableColumn FrameworkOpColumn();
TableColumn SourceColumn();

inline Cell IdCell(const ProgramKey& key) {
  return key.id ? Cell(std::to_string(*key.id)) : Cell();
}

}  // namespace fleetprof

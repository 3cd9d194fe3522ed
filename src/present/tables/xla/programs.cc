#include <fmt/core.h>

#include "analysis/xla/program_memory.h"
#include "present/tables/xla/program_choice.h"

namespace fleetprof {
namespace {

// The peak and the allocated bytes of the default memory space.
std::pair<Cell, Cell> MemoryCells(const ProgramKey& key, const Program& program,
                                  std::vector<std::string>& notes) {
  if (program.module == nullptr) return {};
  absl::StatusOr<MemorySpaces> spaces = PlanMemory(*program.module);
  if (!spaces.ok()) {
    notes.push_back(fmt::format("{}: {}.", key.ToString(), MessageOf(spaces.status())));
  }
  if (!spaces.ok() || spaces->empty()) return {};
  return {(*spaces)[0].peak_bytes, (*spaces)[0].allocated_bytes};
}

std::string_view StateOfHlo(const Program& program) {
  if (program.module != nullptr) return "stored";
  return program.has_hlo ? "damaged" : "missing";
}

absl::StatusOr<Answer> ReducePrograms(const SessionView&,
                                      std::span<const HostPart<Programs>> hosts) {
  const Programs programs = MergePrograms(hosts);
  double total = 0;
  bool infers_runs = false;
  for (const auto& [key, program] : programs) {
    total += program.SelfUs();
    infers_runs |= program.runs_are_inferred;
  }

  Answer answer;
  for (const Programs::value_type* entry : RankPrograms(programs)) {
    const auto& [key, program] = *entry;
    const bool has_ops = !program.ops.empty();
    const double self_us = program.SelfUs();
    const auto [peak, allocated] = MemoryCells(key, program, answer.notes);
    answer.rows.push_back({TextOrNone(key.name), IdCell(key), program.hosts, program.runs,
                           has_ops ? Cell(self_us) : Cell(),
                           has_ops ? Ratio(self_us, total) : Cell(),
                           has_ops ? Ratio(self_us, program.runs.value_or(0)) : Cell(),
                           program.module ? Cell(program.module->instructions().size()) : Cell(),
                           peak, allocated, StateOfHlo(program)});
    if (program.module == nullptr && !program.damage.empty()) {
      answer.notes.push_back(fmt::format("{}: {}.", key.ToString(), program.damage));
    }
  }
  if (infers_runs) answer.notes.emplace_back("Runs on a GPU are inferred from the counts of ops.");
  return answer;
}

}  // namespace

TableDefinition ProgramsTable() {
  constexpr Unit kUs = Unit::kMicroseconds;
  return {.name = "programs",
          .question = "Which programs were compiled, and what did each cost?",
          .why_empty = kNoPrograms,
          .columns = {{"program", Unit::kLongText, "The name of its HLO module"},
                      {"program_id", Unit::kText, "Tells apart the programs of one name"},
                      {"hosts", Unit::kCount, "Those that ran it or hold its HLO"},
                      {"runs", Unit::kCount, "Summed over devices; none if no run was seen"},
                      {"total_us", kUs, "The self time of its ops, summed over devices"},
                      {"share", Unit::kShare, "Of all programs' time, from 0 to 1"},
                      {"mean_us", kUs, "Of one run on one device"},
                      {"instructions", Unit::kCount, "In all its computations"},
                      {"peak_bytes", Unit::kBytes,
                       "The most that is live at once in memory space 0 of one device"},
                      {"allocated_bytes", Unit::kBytes, "What a run reserves there, gaps included",
                       TableColumn::kDetail},
                      {"hlo", Unit::kText, "`stored`, `missing` from the capture, or `damaged`"}},
          .recipe = {MapAllPrograms, ReducePrograms},
          .needs_only_steps = true};
}

}  // namespace fleetprof

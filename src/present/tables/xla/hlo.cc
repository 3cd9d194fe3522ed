// The two tables whose rows are a program's instructions.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/xla/neighbourhood.h"
#include "base/text.h"
#include "import/xla/hlo/printer.h"
#include "present/tables/xla/program_choice.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

constexpr int kDefaultDepth = 3;

Cell NamesOf(const hlo::Module& module, hlo::Indexes ops) {
  std::vector<std::string_view> names;
  for (const uint32_t op : ops) names.push_back(module.instructions()[op].name);
  return TextOrNone(fmt::format("{}", fmt::join(names, ", ")));
}

// Its count and its self time.
std::pair<Cell, Cell> UseCells(const Program& program, const hlo::Instruction& op) {
  const OpUse* use = program.UseOf(op.name);
  return use == nullptr ? std::pair<Cell, Cell>() : std::pair<Cell, Cell>(use->count, use->self_us);
}

Cell CallStackOf(const hlo::Module& module, const hlo::Instruction& op) {
  std::vector<std::string> calls;
  for (const hlo::SourceLocation& call : module.CallStack(op)) {
    calls.emplace_back(Trim(fmt::format("{} {}", call.ToString(), call.function)));
  }
  return TextOrNone(fmt::format("{}", fmt::join(calls, "\n")));
}

Cells TextRow(const ChosenProgram& chosen, const hlo::Instruction& op) {
  const hlo::Module& module = chosen.module;
  const auto [count, self_us] = UseCells(chosen.program, op);
  return {chosen.key.name,
          IdCell(chosen.key),
          module.computations()[op.computation].name,
          op.name,
          op.opcode,
          op.shape->ToString(),
          NamesOf(module, op.operands),
          count,
          self_us,
          TextOrNone(op.op_name),
          TextOrNone(op.source->ToString()),
          TextOrNone(op.backend_config),
          hlo::ToText(module, op)};
}

absl::StatusOr<Answer> ListInstructions(const ChosenProgram& chosen) {
  const hlo::Module& module = chosen.module;
  Answer answer;
  const auto add = [&](const hlo::Computation& computation) {
    for (const uint32_t op : computation.schedule) {
      answer.rows.push_back(TextRow(chosen, module.instructions()[op]));
    }
  };
  if (chosen.op == nullptr) {
    std::ranges::for_each(module.computations(), add);
    return answer;
  }
  answer.rows.push_back(TextRow(chosen, *chosen.op));
  for (const uint32_t callee : CalleesOf(module, *chosen.op)) add(module.computations()[callee]);
  return answer;
}

absl::StatusOr<Answer> ReduceText(const SessionView& session,
                                  std::span<const HostPart<Programs>> hosts) {
  return AnswerForProgram(session.focus, hosts, ListInstructions);
}

const hlo::Instruction& CostliestOp(const ChosenProgram& chosen, std::vector<std::string>& notes) {
  const hlo::Instruction* costliest = nullptr;
  double most = -1;
  for (const auto& [name, use] : chosen.program.ops) {
    const hlo::Instruction* op = chosen.module.Find(name);
    if (op == nullptr || use.self_us <= most) continue;
    costliest = op;
    most = use.self_us;
  }
  const hlo::Instruction& op =
      costliest != nullptr ? *costliest : chosen.module.instructions()[chosen.module.entry().root];
  notes.push_back(fmt::format("These are the ops around {}, its {}.", op.name,
                              costliest != nullptr ? "costliest" : "result"));
  return op;
}

absl::StatusOr<Answer> ListNeighbours(int depth, const ChosenProgram& chosen) {
  const hlo::Module& module = chosen.module;
  Answer answer;
  const hlo::Instruction& centre =
      chosen.op != nullptr ? *chosen.op : CostliestOp(chosen, answer.notes);
  for (const auto [distance, index] : NeighboursOf(module, module.IndexOf(centre), depth)) {
    const hlo::Instruction& op = module.instructions()[index];
    const auto [count, self_us] = UseCells(chosen.program, op);
    const char* direction = distance < 0 ? "producer" : "consumer";
    answer.rows.push_back({chosen.key.name, IdCell(chosen.key), int64_t{std::abs(distance)},
                           distance == 0 ? "self" : direction, op.name, op.opcode,
                           op.shape->ToStringWithoutLayout(), count, self_us,
                           TextOrNone(op.op_name), TextOrNone(op.source->ToString()),
                           CallStackOf(module, op), NamesOf(module, ProducersOf(module, index))});
  }
  return answer;
}

absl::StatusOr<Answer> ReduceNeighbours(const SessionView& session,
                                        std::span<const HostPart<Programs>> hosts) {
  return AnswerForProgram(
      session.focus, hosts,
      std::bind_front(ListNeighbours, session.focus.depth.value_or(kDefaultDepth)));
}

TableColumn CountColumn(TableColumn::Rank rank) {
  return {"count", Unit::kCount, "Its executions, on all devices", rank};
}

TableColumn SelfTimeColumn() {
  return {"self_us", Unit::kMicroseconds, "Their time less that of the ops inside, summed"};
}

}  // namespace

TableDefinition HloTable() {
  return {
      .name = "hlo",
      .question = "What is a program's HLO text?",
      .why_empty = kNoPrograms,
      .columns = {ProgramColumn(),
                  ProgramIdColumn(),
                  {"computation", Unit::kLongText, "The one that the instruction belongs to"},
                  {"op", Unit::kText, "The instruction's name", kDetail},
                  {"opcode", Unit::kText, "What it does", kDetail},
                  {"shape", Unit::kLongText, "Of its result, with the layout", kDetail},
                  {"operands", Unit::kLongText, "Their names, between commas", kDetail},
                  CountColumn(kDetail),
                  SelfTimeColumn(),
                  FrameworkOpColumn(),
                  SourceColumn(),
                  {"backend_config", Unit::kLongText, "The backend's own settings for it", kDetail},
                  {"text", Unit::kText, "As XLA prints it, less metadata and `backend_config`"}},
      .recipe = {MapFocusedPrograms, ReduceText},
      .needs_only_steps = true};
}

TableDefinition NeighboursTable() {
  return {.name = "neighbours",
          .question = "What feeds an op, and what does it feed?",
          .why_empty = kNoPrograms,
          .columns = {ProgramColumn(),
                      ProgramIdColumn(),
                      {"distance", Unit::kCount, "Edges on the shortest path to the chosen op"},
                      {"direction", Unit::kText, "`producer`, `self` or `consumer`"},
                      {"op", Unit::kText, "The instruction's name"},
                      {"opcode", Unit::kText, "What it does"},
                      {"shape", Unit::kLongText, "Of its result"},
                      CountColumn(TableColumn::kMain),
                      SelfTimeColumn(),
                      FrameworkOpColumn(),
                      SourceColumn(),
                      {"call_stack", Unit::kLongText, "A line for each call, the innermost first",
                       kDetail},
                      {"operands", Unit::kLongText, "The ops that feed it, between commas"}},
          .recipe = {MapFocusedPrograms, ReduceNeighbours},
          .needs_only_steps = true};
}

}  // namespace fleetprof

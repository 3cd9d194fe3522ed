// The two tables about the memory that the compiler planned for a program.
#include <fmt/format.h>

#include <algorithm>

#include "analysis/xla/program_memory.h"
#include "base/text.h"
#include "present/tables/xla/program_choice.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

// In the order of hlo::BufferKind, and of hlo::HeapEvent::Kind.
constexpr const char* kKinds[] = {"parameter", "output", "thread-local", "constant", "temporary"};
constexpr const char* kEvents[] = {"allocate", "free", "share"};

Cell TextOf(const hlo::Buffer& buffer, std::string_view hlo::Instruction::* text) {
  return buffer.instruction == nullptr ? Cell() : TextOrNone(buffer.instruction->*text);
}

Cell ElementOf(const hlo::Buffer& buffer) {
  return TextOrNone(fmt::format("{}", fmt::join(buffer.shape_index, ",")));
}

Cell ShapeOf(const hlo::Buffer& buffer) {
  return buffer.shape == nullptr ? Cell() : buffer.shape->ToString();
}

void AddBuffers(const ProgramKey& key, int64_t number, MemorySpace& space, Rows& rows) {
  std::ranges::stable_sort(space.at_peak, std::greater(),
                           [](const LiveBuffer& live) { return live.buffer.bytes; });
  for (const auto& [buffer, from, until] : space.at_peak) {
    rows.push_back(
        {key.name, IdCell(key), number, TextOf(buffer, &hlo::Instruction::name), ElementOf(buffer),
         TextOf(buffer, &hlo::Instruction::opcode), kKinds[static_cast<size_t>(buffer.kind)],
         buffer.bytes, buffer.shape == nullptr ? Cell() : buffer.PaddingBytes(),
         Ratio(buffer.bytes, space.peak_bytes), from, until,
         TextOf(buffer, &hlo::Instruction::op_name),
         buffer.instruction ? TextOrNone(buffer.instruction->source->ToString()) : Cell(),
         ShapeOf(buffer)});
  }
}

void AddChanges(const ProgramKey& key, int64_t number, MemorySpace& space, Rows& rows) {
  uint64_t before = 0;
  const auto add = [&](size_t position, const char* event, const MemoryChange& change) {
    const uint64_t bytes = space.always_live_bytes + change.bytes;
    rows.push_back({key.name, IdCell(key), number, position, event,
                    TextOf(change.buffer, &hlo::Instruction::name), ElementOf(change.buffer),
                    static_cast<int64_t>(bytes - before), bytes,
                    space.always_live_padding_bytes + change.padding_bytes,
                    position == space.peak_position, ShapeOf(change.buffer)});
    before = bytes;
  };
  add(0, "start", {});
  for (size_t i = 0; i < space.changes.size(); ++i) {
    add(i + 1, kEvents[static_cast<size_t>(space.changes[i].kind)], space.changes[i]);
  }
}

template <auto AddRows>
absl::StatusOr<Answer> ListSpaces(const ChosenProgram& chosen) {
  FP_ASSIGN_OR_RETURN(MemorySpaces spaces, PlanMemory(chosen.module));
  Answer answer{.why_empty = fmt::format("the capture has no buffer assignment for {}",
                                         chosen.key.ToString())};
  for (auto& [number, space] : spaces) {
    AddRows(chosen.key, number, space, answer.rows);
    answer.notes.push_back(fmt::format("Memory space {} peaks at {}, of {} allocated.", number,
                                       FormatBytes(space.peak_bytes),
                                       FormatBytes(space.allocated_bytes)));
  }
  return answer;
}

template <auto AddRows>
absl::StatusOr<Answer> ReduceBuffers(const SessionView& session,
                                     std::span<const HostPart<Programs>> hosts) {
  return AnswerForProgram(session.focus, hosts, ListSpaces<AddRows>);
}

TableColumn SpaceColumn() {
  return {"memory_space", Unit::kNumber, "XLA's number for it; 0 is the device's main memory"};
}

TableColumn ElementColumn() {
  return {"element", Unit::kText, "Which part of that op's tuple the buffer holds"};
}

}  // namespace

TableDefinition BuffersTable() {
  return {
      .name = "buffers",
      .question = "What is live when a program's memory peaks?",
      .why_empty = kNoPrograms,
      .columns = {ProgramColumn(),
                  ProgramIdColumn(),
                  SpaceColumn(),
                  {"op", Unit::kText, "The instruction that defines the buffer"},
                  ElementColumn(),
                  {"opcode", Unit::kText, "What that op does", kDetail},
                  {"kind", Unit::kText,
                   "`parameter`, `output`, `constant`, `thread-local` or `temporary`"},
                  {"bytes", Unit::kBytes, "Its size on one device"},
                  {"padding_bytes", Unit::kBytes, "The part of it that holds no element"},
                  {"share", Unit::kShare, "Of the space's peak, from 0 to 1"},
                  {"allocated_at", Unit::kNumber, "Its `position` in `program_memory`", kDetail},
                  {"freed_at", Unit::kNumber, "Likewise; none if it stays live", kDetail},
                  FrameworkOpColumn(),
                  SourceColumn(),
                  {"shape", Unit::kLongText, "With its layout"}},
      .recipe = {MapFocusedPrograms, ReduceBuffers<AddBuffers>},
      .needs_only_steps = true};
}

TableDefinition ProgramMemoryTable() {
  return {
      .name = "program_memory",
      .question = "How does a program's memory use rise and fall as it runs?",
      .why_empty = kNoPrograms,
      .columns = {ProgramColumn(),
                  ProgramIdColumn(),
                  SpaceColumn(),
                  {"position", Unit::kNumber, "Counts the space's events in the program's order"},
                  {"event", Unit::kText,
                   "`start`, `allocate`, `free`, or `share` another buffer's memory"},
                  {"op", Unit::kText, "The instruction that defines the buffer"},
                  ElementColumn(),
                  {"change_bytes", Unit::kBytes, "What the event adds"},
                  {"bytes", Unit::kBytes, "All that is live after it"},
                  {"padding_bytes", Unit::kBytes, "The part of that which holds no element"},
                  {"peak", Unit::kFlag, "Whether the space first reaches its peak here"},
                  {"shape", Unit::kLongText, "The buffer's, with its layout"}},
      .recipe = {MapFocusedPrograms, ReduceBuffers<AddChanges>},
      .needs_only_steps = true};
}

}  // namespace fleetprof

#include <algorithm>

#include "import/xla/hlo/cost_parts.h"

namespace fleetprof::hlo {
namespace {

double Size(const Shape& shape) { return static_cast<double>(shape.ByteSize()); }

bool Slices(const Instruction& instruction) {
  return instruction.opcode == "slice" || instruction.opcode == "dynamic-slice" ||
         instruction.opcode == "gather";
}

bool UpdatesInPlace(const Instruction& instruction) {
  return (instruction.opcode == "dynamic-update-slice" && instruction.operands.size() >= 2) ||
         (instruction.opcode == "scatter" && instruction.operands.size() == 3);
}

double UpdateSize(const Module& module, const Instruction& update) {
  return Size(OperandShape(module, update, update.opcode == "scatter" ? 2 : 1));
}

// Of its first operand; it reads the others whole.
double BytesRead(const Module& module, const Instruction& user) {
  const double whole = Size(OperandShape(module, user, 0));
  if (Slices(user)) return std::min(Size(*user.shape), whole);
  if (!UpdatesInPlace(user)) return whole;
  return user.opcode == "scatter" ? UpdateSize(module, user) : 0;
}

double BytesWritten(const Module& module, const Instruction& instruction) {
  if (UpdatesInPlace(instruction)) return UpdateSize(module, instruction);
  const Shape& shape = *instruction.shape;
  if (!shape.is_tuple() || shape.tuple.size() < 2) return Size(shape);
  // These also return their operands, and bookkeeping.
  if (instruction.opcode == "copy-start") return Size(shape.tuple[0]);
  if (instruction.opcode == "all-gather-start" ||
      instruction.opcode == "collective-permute-start") {
    return Size(shape.tuple[1]);
  }
  const Shape& last = shape.tuple.back();
  const bool has_scratch = instruction.attributes.custom_call_target().starts_with("__cu") &&
                           last.ElementBits() == 8 && last.dimensions.size() == 1;
  return Size(shape) - (has_scratch ? Size(last) : 0);
}

double ParameterBytes(const Module& module, const Instruction& parameter) {
  const double whole = Size(*parameter.shape);
  const uint32_t index = module.IndexOf(parameter);
  double read = 0;
  for (const uint32_t user_index : parameter.users) {
    const Instruction& user = module.instructions()[user_index];
    const bool is_only_first =
        user.operands[0] == index && std::ranges::count(user.operands, index) == 1;
    read += is_only_first ? BytesRead(module, user) : whole;
  }
  return std::min(read, whole);
}

// What stays inside a fusion never reaches memory.
double FusionBytes(const Module& module, const Computation& body) {
  double bytes = 0;
  for (const Instruction& each : module.InstructionsOf(body)) {
    if (each.opcode == "parameter") bytes += ParameterBytes(module, each);
  }
  const auto written = [&](uint32_t index) {
    const Instruction* result = &module.instructions()[index];
    if (result->opcode == "bitcast" && !result->operands.empty()) {
      result = &module.instructions()[result->operands[0]];
    }
    return BytesWritten(module, *result);
  };
  const Instruction& root = module.instructions()[body.root];
  if (root.opcode != "tuple") return bytes + written(body.root);
  for (const uint32_t result : root.operands) bytes += written(result);
  return bytes;
}

}  // namespace

const Shape& OperandShape(const Module& module, const Instruction& instruction, size_t index) {
  static const auto* const none = new Shape();
  if (index >= instruction.operands.size()) return *none;
  return *module.instructions()[instruction.operands[index]].shape;
}

const Shape& FirstArray(const Shape& shape) {
  return shape.tuple.empty() ? shape : FirstArray(shape.tuple[0]);
}

double BytesAccessed(const Module& module, const Instruction& instruction) {
  constexpr std::string_view kFree[] = {"parameter", "constant", "bitcast", "tuple",
                                        "get-tuple-element"};
  if (std::ranges::count(kFree, instruction.opcode) > 0) return 0;
  if (instruction.opcode == "fusion" && !instruction.called.empty()) {
    return FusionBytes(module, module.computations()[instruction.called[0]]);
  }
  double bytes = BytesWritten(module, instruction);
  for (size_t i = 0; i < instruction.operands.size(); ++i) {
    bytes += i == 0 ? BytesRead(module, instruction) : Size(OperandShape(module, instruction, i));
  }
  return bytes;
}

}  // namespace fleetprof::hlo

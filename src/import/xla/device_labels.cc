#include "import/xla/device_labels.h"

#include <map>

#include "base/text.h"
#include "import/xla/activities.h"
#include "import/xla/hlo/instruction_text.h"

namespace fleetprof {
namespace {

Label GpuLabel(const EventType& type) {
  Label label{.activity = ActivityOfGpuEvent(type.name),
              .direction = DirectionOfGpuEvent(type.name),
              .is_op = true,
              .is_kernel = true,
              .is_bare_kernel = type.op.empty()};
  if (type.op.empty()) return label;
  // XLA runs some collectives in kernels of its own, which only their op gives away.
  if (label.activity == Activity::kCompute &&
      ActivityOfOpcode(GuessOpcode(type.op)) == Activity::kCollective) {
    label.activity = Activity::kCollective;
  }
  // A program fetches what it has offloaded itself.
  if (label.activity == Activity::kInput) label.activity = Activity::kCopy;
  return label;
}

// These categories say only how an op runs, and not what it does.
bool IsWrapper(const EventType& type) {
  return type.category.starts_with("async-") ||
         (type.category == "custom fusion" &&
          InstructionName(type).starts_with("async-collective"));
}

Label LabelByName(const EventType& type) {
  return LabelOfOpcode(GuessOpcode(InstructionName(type)));
}

// Memory space 5 is the host's. The result of a start holds its operands first.
Direction DirectionOfCopy(std::string_view text) {
  const size_t host_memory = text.find("S(5)");
  if (host_memory == text.npos) return Direction::kUnknown;
  const std::optional<hlo::InstructionText> parsed = hlo::ParseInstructionText(text);
  if (!parsed) return Direction::kUnknown;
  const size_t operands = parsed->opcode.data() - text.data();
  const bool reads_host = Contains(text.substr(operands), "S(5)");
  if (parsed->opcode.ends_with("-done"))
    return host_memory < operands ? Direction::kToHost : Direction::kToDevice;
  return reads_host && !Contains(text, "update-slice") ? Direction::kToDevice : Direction::kToHost;
}

std::string_view FirstOperand(const EventType& type) {
  const std::optional<hlo::InstructionText> text = hlo::ParseInstructionText(type.long_name);
  return text && !text->operands.empty() ? text->operands[0].name : std::string_view();
}

// The op that ends a transfer may leave its shapes and attributes to the one that began it.
void CompleteSecondHalves(const Plane& plane, std::vector<Label>& labels) {
  std::map<std::pair<std::optional<uint64_t>, std::string_view>, const Label*> starts;
  for (size_t i = 0; i < labels.size(); ++i) {
    const EventType& type = plane.types[i];
    if (labels[i].direction != Direction::kUnknown ||
        (labels[i].activity == Activity::kCollective && type.category.starts_with("host "))) {
      starts[{type.program_id, InstructionName(type)}] = &labels[i];
    }
  }
  for (size_t i = 0; i < labels.size() && !starts.empty(); ++i) {
    const EventType& type = plane.types[i];
    if (labels[i].activity != Activity::kCopy || !Contains(InstructionName(type), "-done"))
      continue;
    const auto start = starts.find({type.program_id, FirstOperand(type)});
    if (start != starts.end()) labels[i] = *start->second;
  }
}

Label TpuLabel(const EventType& type, const Instructions& instructions) {
  if (type.category.starts_with("host ") && CrossesSlices(type.long_name)) {
    return {.activity = Activity::kCollective, .is_op = true};
  }
  Label label =
      type.category.empty() || IsWrapper(type) ? LabelByName(type) : LabelOfOpcode(type.category);
  if (IsWrapper(type) && label.activity == Activity::kCompute) {
    const InstructionOutline* outline = instructions.Find(type.program_id, InstructionName(type));
    label = LabelOfOpcode(outline == nullptr ? type.category : outline->opcode);
  }
  if (label.activity == Activity::kCopy) label.direction = DirectionOfCopy(type.long_name);
  return label;
}

}  // namespace

std::string_view InstructionName(const EventType& type) {
  if (!type.op.empty()) return type.op;
  return type.name.starts_with('%') ? type.name.substr(1, type.name.find(' ') - 1) : type.name;
}

Label LabelOfOpcode(std::string_view opcode) {
  return {.activity = ActivityOfOpcode(opcode), .is_op = true, .yields = IsControlFlow(opcode)};
}

void ReadWrappedOps(const Plane& plane, Instructions& instructions) {
  instructions.Read(plane, [](const EventType& type) {
    return IsWrapper(type) && LabelByName(type).activity == Activity::kCompute;
  });
}

std::vector<Label> LabelDeviceOps(const Plane& plane, const Instructions& instructions) {
  std::vector<Label> labels(plane.types.size());
  if (plane.kind == Plane::Kind::kGpu) {
    std::ranges::transform(plane.types, labels.begin(), GpuLabel);
    return labels;
  }
  for (size_t i = 0; i < labels.size(); ++i) labels[i] = TpuLabel(plane.types[i], instructions);
  CompleteSecondHalves(plane, labels);
  return labels;
}

bool CrossesSlices(std::string_view instruction_text) {
  return Contains(instruction_text, "xla_megascale_");
}

}  // namespace fleetprof

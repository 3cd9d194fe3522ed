#include "import/xla/ops/describer.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/labels.h"
#include "import/xla/ops/names.h"
#include "base/text.h"
#include "import/xla/hlo/printer.h"

namespace fleetprof {
namespace {

std::string ConvolutionCategory(const hlo::Instruction& instruction) {
  const std::vector<hlo::WindowDimension> window = instruction.attributes.window();
  const auto dilates = [&](int64_t hlo::WindowDimension::* factor) {
    return std::ranges::any_of(window, [&](const auto& axis) { return axis.*factor > 1; });
  };
  return fmt::format("convolution{}{}",
                     dilates(&hlo::WindowDimension::base_dilation) ? " base-dilated" : "",
                     dilates(&hlo::WindowDimension::window_dilation) ? " window-dilated" : "");
}

// XLA's own categories, which a TPU records.
std::string CategoryOf(const hlo::Instruction& instruction) {
  const std::string_view opcode = instruction.opcode;
  if (const std::string_view kind = instruction.attributes.fusion_kind();
      opcode == "fusion" && kind.starts_with('k')) {
    return ToValidUtf8(ToLower(kind.substr(1))) + " fusion";
  }
  if (opcode == "convolution") return ConvolutionCategory(instruction);
  if (opcode == "copy" || opcode == "reshape" || opcode == "transpose") return "data formatting";
  return std::string(hlo::IsElementwise(opcode) ? "non-fusion elementwise" : opcode);
}

void SetFrameworkOp(OpFacts& facts, FrameworkOp op) {
  facts.framework_op = ToValidUtf8(op.name);
  facts.framework_type = ToValidUtf8(op.type);
}

// XLA names a fusion's kernel after it: fusion_4, or on AMD fusion_4.kd, for fusion.4.
const hlo::Instruction* FusionOfKernel(const hlo::Module& module, std::string_view kernel) {
  std::string name(kernel.substr(0, kernel.find('.')));
  const hlo::Instruction* found = module.Find(name);
  if (const size_t last = name.rfind('_'); found == nullptr && last != std::string::npos) {
    name[last] = '.';
    found = module.Find(name);
  }
  return found != nullptr && found->opcode == "fusion" ? found : nullptr;
}

OpFacts FactsOfKernel(const EventType& type, std::string_view annotation) {
  const Activity activity = ActivityOfGpuEvent(type.name);
  OpFacts facts{.key = {.name = std::string(type.long_name),
                        .program_id = type.program_id,
                        .program = std::string(type.hlo_module)},
                .category = activity == Activity::kCompute      ? "kernel"
                            : activity == Activity::kCollective ? "collective kernel"
                                                                : "memory copy"};
  if (type.hlo_op.empty()) SetFrameworkOp(facts, ParseFrameworkOp(annotation));
  facts.key.owner = facts.framework_op;
  facts.is_bare_kernel = true;
  facts.multiplies_matrices = IsMatrixOpType(facts.framework_type);
  return facts;
}

}  // namespace

OpFacts OpDescriber::OfCpuOp(const EventType& type) {
  return allowance_.IsOverdrawn() ? OpFacts() : Paid(OfHloOp(type, OpName(type)));
}

OpFacts OpDescriber::OfGpuEvent(const EventType& type, std::string_view annotation) {
  return allowance_.IsOverdrawn() ? OpFacts() : Paid(OfKernelOrCopy(type, annotation));
}

OpFacts OpDescriber::Paid(OpFacts facts) {
  allowance_.Spend(facts.key.name.size() + facts.key.program.size() + facts.category.size() +
                   facts.framework_op.size() + facts.framework_type.size() + facts.source.size() +
                   facts.duplicate_of.size());
  return facts;
}

OpFacts OpDescriber::OfKernelOrCopy(const EventType& type, std::string_view annotation) {
  if (type.hlo_op.empty()) return FactsOfKernel(type, annotation);
  const std::string_view name = OpName(type);
  // A command buffer replays the kernels of many ops under its one name.
  if (name.starts_with("command_buffer")) {
    const hlo::Module* module = type.program_id ? programs_.Find(*type.program_id) : nullptr;
    const hlo::Instruction* fusion = module ? FusionOfKernel(*module, type.name) : nullptr;
    if (fusion == nullptr) return FactsOfKernel(type, annotation);
    // Its duplicates share the kernel, so it may run several times in a row.
    OpFacts facts = OfHloOp(type, fusion->name);
    facts.is_one_kernel = true;
    return facts;
  }
  OpFacts facts = OfHloOp(type, name);
  if (facts.instruction == nullptr) SetFrameworkOp(facts, {annotation, TypeFromName(annotation)});
  return facts;
}

OpFacts OpDescriber::OfHloOp(const EventType& type, std::string_view name) {
  const hlo::Module* module = type.program_id ? programs_.Find(*type.program_id) : nullptr;
  const hlo::Instruction* instruction = module ? module->Find(name) : nullptr;
  OpFacts facts{.key = {.name = std::string(name)}, .category = std::string(GuessOpcode(name))};
  if (instruction != nullptr) {
    facts = FactsOfInstruction(programs_.modules.at(*type.program_id), *instruction);
    const hlo::Cost cost = costs_.try_emplace(module, *module).first->second.Of(*instruction);
    facts.work = {
        cost.flops, cost.normalized_flops, cost.bytes, {cost.bytes}, cost.bytes.has_value()};
    facts.multiplies_matrices = cost.multiplies_matrices;
  }
  facts.key.program_id = type.program_id;
  facts.key.program = type.hlo_module.empty() && module ? module->name() : type.hlo_module;
  facts.runs_others = IsControlFlow(facts.category);
  return facts;
}

std::string_view AnnotationOf(const EventType& type, std::span<const ArgumentView> annotations) {
  // Within a program, the outer annotations name only the program.
  if (!type.hlo_op.empty()) return annotations[0].Text();
  return annotations[annotations[1].has_value() ? 1 : 2].Text();
}

OpFacts FactsOfInstruction(std::shared_ptr<const hlo::Module> module,
                           const hlo::Instruction& instruction) {
  OpFacts facts{.key = {.name = std::string(instruction.name)},
                .category = CategoryOf(instruction),
                .source = instruction.source->ToString(),
                .duplicate_of = std::string(instruction.deduplicated_name),
                .module = std::move(module),
                .instruction = &instruction};
  const std::string_view type = instruction.op_type;
  SetFrameworkOp(facts,
                 {instruction.op_name, type.empty() ? TypeFromName(instruction.op_name) : type});
  return facts;
}

std::string ExpressionOf(const OpFacts& facts) {
  if (facts.instruction == nullptr) return facts.expression;
  std::string text = hlo::ToText(*facts.module, *facts.instruction);
  if (text.starts_with("ROOT ")) text.erase(0, text.find(' ') + 1);
  // Away from its module, an instruction needs its operands' shapes.
  std::string shaped;
  size_t copied = 0;
  size_t at = text.find(" = ");
  for (const uint32_t index : facts.instruction->operands) {
    const hlo::Instruction& operand = facts.module->instructions()[index];
    at = text.find(fmt::format("%{}", operand.name), at + 1);
    if (at == std::string::npos) break;
    shaped += text.substr(copied, at - copied) + operand.shape->ToString() + ' ';
    copied = at;
  }
  return shaped + text.substr(copied);
}

std::string StackOf(const OpFacts& facts) {
  if (facts.instruction == nullptr || facts.instruction->stack_frame == 0) return facts.stack;
  const std::vector<hlo::SourceLocation> frames = facts.module->CallStack(*facts.instruction);
  std::string stack;
  for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
    stack += fmt::format("{}{}:{}", stack.empty() ? "" : "\n", frame->ToString(), frame->column);
  }
  return stack;
}

}  // namespace fleetprof

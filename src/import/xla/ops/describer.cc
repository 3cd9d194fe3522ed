#include "import/xla/ops/describer.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/expansion.h"
#include "base/pages.h"
#include "base/parallel_blocks.h"
#include "base/text.h"
#include "import/xla/activities.h"
#include "import/xla/hlo/cost.h"
#include "import/xla/hlo/printer.h"
#include "import/xla/names.h"
#include "import/xla/ops/place_ops.h"
#include "import/xla/ops/tpu_facts.h"
#include "model/tracks.h"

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

OpFacts FactsOfKernel(const EventType& type) {
  const Activity activity = ActivityOfGpuEvent(type.name);
  OpFacts facts{.category = activity == Activity::kCompute      ? "kernel"
                            : activity == Activity::kCollective ? "collective kernel"
                            : activity == Activity::kOther      ? "profiler overhead"
                                                                : "memory copy"};
  SetFrameworkOp(facts, ParseFrameworkOp(type.scope));
  facts.is_bare_kernel = true;
  facts.multiplies_matrices = IsMatrixOpType(facts.framework_type);
  return facts;
}

OpFacts FactsOfHostOp(const EventType& type) {
  FrameworkOp op = ParseFrameworkOp(type.long_name);
  if (type.is_input_stage) op = {type.long_name, "input stage"};
  if (op.type.empty()) op = {type.scope, type.scope};
  OpFacts facts{.category = std::string(op.type)};
  SetFrameworkOp(facts, op);
  return facts;
}

// The type that stands for an op.
struct Example {
  uint32_t plane;
  uint32_t type;
};

// Beside the model's ops. Nothing for one that has no event.
std::vector<std::optional<Example>> ExamplesOf(const HostModel& model) {
  std::vector<std::optional<Example>> examples(model.ops.size());
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    for (const uint32_t type : labelled.track->types_used) {
      const OpId op = labelled.labels[type].op;
      if (op != kNoOp && !examples[op]) examples[op] = {labelled.plane_index, type};
    }
  }
  return examples;
}

// For one thread.
class HloDescriber {
 public:
  explicit HloDescriber(const HostPrograms& programs) : programs_(programs) {}

  OpFacts Describe(const Op& op) {
    const hlo::Module* module = op.program_id ? programs_.Find(*op.program_id) : nullptr;
    const hlo::Instruction* instruction = module ? module->Find(op.name) : nullptr;
    OpFacts facts{.category = std::string(GuessOpcode(op.name))};
    if (instruction != nullptr) {
      facts = FactsOfInstruction(programs_.modules.at(*op.program_id), *instruction);
      Known& known = modules_.try_emplace(module, *module).first->second;
      const hlo::Cost cost = known.costs.Of(*instruction);
      facts.work = {
          cost.flops, cost.normalized_flops, cost.bytes, {cost.bytes}, cost.bytes.has_value()};
      facts.multiplies_matrices = cost.multiplies_matrices;
      facts.shape = ShapeIn(" = " + instruction->shape->ToString());
      facts.turn = known.turns[module->IndexOf(*instruction)];
    }
    facts.key = op;
    if (op.program.empty() && module != nullptr) facts.key.program = module->name();
    facts.runs_others = IsControlFlow(facts.category);
    return facts;
  }

 private:
  struct Known {
    explicit Known(const hlo::Module& module)
        : costs(module), turns(module.instructions().size(), UINT32_MAX) {
      uint32_t turn = 0;
      for (const uint32_t index : module.entry().schedule) turns[index] = turn++;
    }

    hlo::CostModel costs;
    std::vector<uint32_t> turns;
  };

  const HostPrograms& programs_;
  std::map<const hlo::Module*, Known> modules_;
};

// Where the file lacks a program's HLO, its kernels still name the framework's op.
absl::Status ReadAnnotations(const HostModel& model, std::vector<OpFacts>& facts,
                             TextAllowance& allowance) {
  constexpr std::string_view kName[] = {"name"};
  for (const LabelledTrack& stream : LabelledTracks(model)) {
    if (!stream.is_stream()) continue;
    const auto lacks_it = [&](uint32_t type) {
      const OpFacts& op = facts[stream.labels[type].op];
      return !op.is_bare_kernel && op.instruction == nullptr && op.framework_op.empty();
    };
    if (!model.trace.details->MayHave(stream.plane_index, kName[0]) ||
        !stream.track->HasEvent(lacks_it))
      continue;
    FP_RETURN_IF_ERROR(
        model.trace.VisitEvents(stream.plane_index, stream.track_index, kName,
                                [&](size_t i, std::span<const ArgumentView> found) {
                                  if (!lacks_it(stream.track->type[i]) || allowance.IsOverdrawn())
                                    return;
                                  allowance.Spend(found[0].Text().size());
                                  SetFrameworkOp(facts[stream.LabelOf(i).op],
                                                 {found[0].Text(), TypeFromName(found[0].Text())});
                                }));
  }
  return allowance.status();
}

// A TPU records its ops' costs and names.
bool RecordsFacts(const Plane& plane) {
  return plane.kind == Plane::Kind::kTpu || plane.kind == Plane::Kind::kOther;
}

absl::Status DescribeRecordedOps(const HostModel& model,
                                 std::span<const std::optional<Example>> examples,
                                 std::vector<OpFacts>& facts) {
  // By plane and type, which is the file's order.
  std::map<uint32_t, std::vector<std::pair<uint32_t, OpId>>> by_plane;
  for (OpId op = 0; op < examples.size(); ++op) {
    if (examples[op] && RecordsFacts(model.trace.planes[examples[op]->plane]))
      by_plane[examples[op]->plane].emplace_back(examples[op]->type, op);
  }
  for (auto& [plane, own] : by_plane) {
    std::ranges::sort(own);
    std::vector<uint32_t> types;
    std::vector<OpId> ops;
    for (const auto& [type, op] : own) {
      types.push_back(type);
      ops.push_back(op);
    }
    FP_RETURN_IF_ERROR(ReadTpuFacts(model.trace, plane, types, [&](size_t i, OpFacts read) {
      read.key = model.ops[ops[i]];
      facts[ops[i]] = std::move(read);
    }));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<OpDescriptions> DescribeOps(const HostModel& model, ProgramLibrary& library) {
  const Trace& trace = model.trace;
  const std::vector<std::optional<Example>> examples = ExamplesOf(model);
  OpDescriptions described{WithRoomFor<OpFacts>(model.ops.size())};
  HostPrograms programs;
  FP_RETURN_IF_ERROR(ParallelForUntilError(2, [&](size_t task) {
    if (task == 0) {
      FP_ASSIGN_OR_RETURN(programs, library.LoadThoseThatRan(trace));
      return absl::OkStatus();
    }
    described.facts.resize(model.ops.size());
    return DescribeRecordedOps(model, examples, described.facts);
  }));
  // Many ops may copy one text of the HLO.
  TextAllowance allowance(trace.source_bytes);
  const auto set = [&](OpId op, OpFacts facts) {
    allowance.Spend(facts.key.program.size() + facts.category.size() + facts.framework_op.size() +
                    facts.framework_type.size() + facts.source.size() + facts.duplicate_of.size() +
                    facts.shape.size());
    described.facts[op] = std::move(facts);
  };
  std::vector<char> is_compiled(examples.size());
  ParallelForBlocks(examples.size(), [&](OpId op) {
    if (!examples[op] || RecordsFacts(trace.planes[examples[op]->plane])) return;
    const EventType& type = trace.planes[examples[op]->plane].types[examples[op]->type];
    const bool is_of_host = model.ops[op].place == Op::Place::kHost;
    is_compiled[op] = !is_of_host && !type.op.empty();
    if (is_compiled[op] || allowance.IsOverdrawn()) return;
    OpFacts facts = is_of_host ? FactsOfHostOp(type) : FactsOfKernel(type);
    facts.key = model.ops[op];
    set(op, std::move(facts));
  });
  HloDescriber describer(programs);
  for (OpId op = 0; op < examples.size() && !allowance.IsOverdrawn(); ++op) {
    if (is_compiled[op]) set(op, describer.Describe(model.ops[op]));
  }
  FP_RETURN_IF_ERROR(allowance.status());
  FP_RETURN_IF_ERROR(ReadAnnotations(model, described.facts, allowance));
  std::vector<Plane::Kind> devices(examples.size());
  for (OpId op = 0; op < examples.size(); ++op) {
    if (examples[op]) devices[op] = trace.planes[examples[op]->plane].kind;
  }
  FP_RETURN_IF_ERROR(PlaceOps(programs, devices, described.facts, allowance));
  if (std::ranges::any_of(trace.planes,
                          [](const Plane& each) { return each.kind == Plane::Kind::kTpu; }))
    return described;
  for (const auto& [id, why] : programs.damaged) {
    described.notes.push_back(
        fmt::format("The ops of program {} have no costs or sources: {}.", id, why));
  }
  return described;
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

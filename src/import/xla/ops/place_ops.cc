#include "import/xla/ops/place_ops.h"
#include <deque>
#include <map>
#include "base/parallel.h"
#include "base/text.h"
#include "import/common/kernel_names.h"
#include "import/xla/hlo/collectives.h"
#include "import/xla/hlo/instruction_text.h"
#include "import/xla/hlo/products.h"
#include "import/xla/ops/program_layers.h"
#include "import/xla/ops/waste.h"

namespace fleetprof {
namespace {

// "bf16" for "bf16[8,64]" and "(bf16[8,64], u8[0])".
std::string_view TypeOfShape(std::string_view shape) {
  shape.remove_prefix(std::min(shape.find_first_not_of('('), shape.size()));
  return Contains(shape, "[") ? shape.substr(0, shape.find('[')) : "";
}

// With no HLO, a product's operands are taken to be of its narrowest matrix's type.
std::string_view DataTypeInText(const OpFacts& op) {
  const auto text = op.category.starts_with("convolution")
                        ? hlo::ParseInstructionText(op.expression)
                        : std::nullopt;
  if (!text) return TypeOfShape(op.shape);
  const hlo::Shape* narrowest = nullptr;
  for (const auto& [name, shape] : text->operands) {
    if (shape && shape->dimensions.size() > 1 && shape->type != "pred" &&
        (narrowest == nullptr || shape->ElementBits() < narrowest->ElementBits()))
      narrowest = &*shape;
  }
  return narrowest == nullptr ? TypeOfShape(op.shape) : narrowest->type;
}

// `primitive` is the framework's op that it was compiled from or works for.
std::string TitleOf(const OpFacts& op, std::string_view primitive) {
  if (const std::string_view kind = hlo::CollectiveKind(op.category); !kind.empty())
    return std::string(kind);
  if (primitive.empty()) {
    if (op.is_bare_kernel) return TitleOfKernel(op.key.name);
    // With no shape either, nothing shows that two ops are alike.
    return op.shape.empty() ? op.key.name : op.key.name.substr(0, op.key.name.find('.'));
  }
  const bool moves = op.category == "copy-start" || op.category == "copy-done" ||
                     (op.waste && op.waste->kind <= Waste::Kind::kReshape);
  return (moves && primitive != "transpose" && primitive != "reshape" ? "copy for " : "") +
         std::string(primitive);
}

// For ops of one program, or of none.
class OpPlacer {
 public:
  // Returns what its stack tells, which lives as long as this does; null if it has none.
  const UserFrames* Place(const hlo::Module* module, Plane::Kind device, OpFacts& op) {
    const hlo::Instruction* instruction =
        op.instruction != nullptr || module == nullptr ? op.instruction : module->Find(op.key.name);
    return instruction != nullptr ? PlaceByHlo(*module, *instruction, device, op) : PlaceByText(op);
  }

 private:
  const UserFrames* PlaceByHlo(const hlo::Module& module, const hlo::Instruction& instruction,
                               Plane::Kind device, OpFacts& op) {
    if (!layers_) layers_.emplace(module);
    const std::optional<hlo::MatrixProduct> product = hlo::ProductOf(module, instruction);
    op.layer = layers_->LayerOf(instruction);
    op.data_type = product ? product->left->type : TypeOfShape(op.shape);
    op.waste = WasteOf(module, instruction, device);
    op.title = TitleOf(op, layers_->ScopesOf(instruction).primitive);
    return &layers_->FramesOf(instruction);
  }

  const UserFrames* PlaceByText(OpFacts& op) {
    const UserFrames* frames = op.source.empty()
                                   ? nullptr
                                   : &frames_.emplace_back(UserFrames::OfText(op.stack, op.source));
    ScopedName scopes;
    if (Contains(op.framework_op, "/")) scopes = ReadScopes(op.framework_op);
    op.layer = std::move(scopes.layer);
    if (frames != nullptr && frames->is_in_optimizer && !scopes.is_differentiated)
      op.layer.pass = Pass::kOptimizer;
    op.data_type = DataTypeInText(op);
    op.waste = WasteInText(op);
    // TensorFlow's last scope is the node's own name, which says less than its type.
    op.title = TitleOf(op, op.key.program_id ? scopes.primitive : op.framework_type);
    return frames;
  }

  std::optional<ProgramLayers> layers_;
  std::deque<UserFrames> frames_;
};

}  // namespace

absl::Status PlaceOps(const HostPrograms& programs, std::span<const Plane::Kind> devices,
                      std::span<OpFacts> facts, TextAllowance& allowance) {
  std::map<std::optional<uint64_t>, std::vector<size_t>> by_program;
  for (size_t op = 0; op < facts.size(); ++op) {
    if (!facts[op].key.name.empty()) by_program[facts[op].key.program_id].push_back(op);
  }
  std::vector<std::span<const size_t>> groups;
  for (const auto& [id, ops] : by_program) {
    // Only the ops of a module share any work.
    const size_t most = id && programs.Find(*id) != nullptr ? ops.size() : 256;
    for (size_t first = 0; first < ops.size(); first += most) {
      groups.push_back(std::span(ops).subspan(first, std::min(most, ops.size() - first)));
    }
  }
  std::vector<OpPlacer> placers(groups.size());
  std::vector<const UserFrames*> frames(facts.size());
  FP_RETURN_IF_ERROR(ParallelForUntilError(groups.size(), [&](size_t group) {
    const std::optional<uint64_t> id = facts[groups[group][0]].key.program_id;
    const hlo::Module* module = id ? programs.Find(*id) : nullptr;
    for (const size_t op : groups[group]) {
      frames[op] = placers[group].Place(module, devices[op], facts[op]);
      allowance.Spend(
          facts[op].layer.path.size() + facts[op].title.size() +
          (frames[op] == nullptr ? 0 : frames[op]->own.size() + frames[op]->installed.size()));
      if (allowance.IsOverdrawn()) break;
    }
    return allowance.status();
  }));
  ChooseSources(frames, facts);
  ParallelFor(placers.size(), [&](size_t group) { OpPlacer freed = std::move(placers[group]); });
  return absl::OkStatus();
}

}  // namespace fleetprof

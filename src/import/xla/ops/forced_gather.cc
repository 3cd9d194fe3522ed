#include "import/xla/ops/forced_gather.h"
#include <fmt/core.h>
#include <algorithm>
#include "import/xla/hlo/collectives.h"
#include "import/xla/hlo/cost.h"
#include "import/xla/hlo/cost_parts.h"
#include "import/xla/hlo/products.h"

namespace fleetprof {
namespace {

// Follows a gathered value through work on single elements. `fusion` is the one that an instruction
// lies in, or null.
class GatheredValue {
 public:
  using Instruction = hlo::Instruction;

  explicit GatheredValue(const hlo::Module& module) : module_(module) {}

  // The shape that each device cuts out of the value; null if some user needs more of it.
  const hlo::Shape* KeptOf(const Instruction& value, const Instruction* fusion = nullptr) {
    if (module_.computations()[value.computation].root == module_.IndexOf(value))
      return fusion != nullptr && value.users.empty() ? KeptOf(*fusion) : nullptr;
    const hlo::Shape* kept = nullptr;
    for (const uint32_t user : value.users) {
      kept = --budget_ < 0 ? nullptr : KeptBy(At(user), value, fusion);
      if (kept == nullptr) break;
    }
    return kept;
  }

  bool FeedsProductOrKernel(const Instruction& value, int hops = 4) const {
    constexpr size_t kMostUsers = 8;
    return value.users.size() > kMostUsers || std::ranges::any_of(value.users, [&](uint32_t index) {
             const Instruction& user = At(index);
             // What goes into a loop may meet a product there.
             if (hlo::ProductOf(module_, user) || user.opcode == "custom-call" ||
                 user.opcode == "while")
               return true;
             const bool passes_on = user.shape->is_tuple() ||
                                    user.shape->ElementCount() == value.shape->ElementCount() ||
                                    value.shape->is_tuple();
             return passes_on && hops > 0 && FeedsProductOrKernel(user, hops - 1);
           });
  }

 private:
  const Instruction& At(uint32_t index) const { return module_.instructions()[index]; }

  const hlo::Shape* KeptBy(const Instruction& user, const Instruction& value,
                           const Instruction* fusion) {
    if (user.opcode == "dynamic-slice")
      return &At(user.operands[0]) == &value && DependsOnDevice(user, fusion) ? user.shape
                                                                              : nullptr;
    if (hlo::IsElementwise(user.opcode) || user.opcode == "bitcast" || user.opcode == "copy" ||
        user.opcode == "all-gather-done")
      return KeptOf(user, fusion);
    if (user.opcode != "fusion" || fusion != nullptr) return nullptr;
    const hlo::Shape* kept = nullptr;
    for (const Instruction& inner : hlo::BodyOf(module_, user)) {
      if (GivenFor(inner, &user) != &value) continue;
      kept = KeptOf(inner, &user);
      if (kept == nullptr) break;
    }
    return kept;
  }

  // What the fusion is given for one of its parameters; null for any other instruction.
  const Instruction* GivenFor(const Instruction& inner, const Instruction* fusion) const {
    if (inner.opcode != "parameter" || fusion == nullptr) return nullptr;
    const auto number = static_cast<uint64_t>(inner.attributes.parameter_number());
    return number < fusion->operands.size() ? &At(fusion->operands[number]) : nullptr;
  }

  // Whether a slice's offsets, or another instruction's operands, come from the device's number.
  bool DependsOnDevice(const Instruction& op, const Instruction* fusion) {
    if (op.opcode == "partition-id" || op.opcode == "replica-id") return true;
    if (--budget_ < 0) return false;
    if (const Instruction* given = GivenFor(op, fusion)) return DependsOnDevice(*given, nullptr);
    const hlo::Indexes offsets =
        op.operands.subspan(op.opcode == "dynamic-slice" && !op.operands.empty());
    return std::ranges::any_of(
        offsets, [&](uint32_t operand) { return DependsOnDevice(At(operand), fusion); });
  }

  const hlo::Module& module_;
  int budget_ = 256;  // Instructions to look at.
};

}  // namespace

std::optional<Waste> WasteOfGather(const hlo::Module& module, const hlo::Instruction& gather) {
  const hlo::Instruction& start =
      gather.opcode == "all-gather-done" ? module.instructions()[gather.operands[0]] : gather;
  const hlo::Shape& shard = hlo::OperandShape(module, start, 0);
  const auto gathered = static_cast<double>(hlo::DeliveredBytes(start.opcode, *start.shape));
  GatheredValue value(module);
  const hlo::Shape* kept = start.operands.size() == 1 ? value.KeptOf(gather) : nullptr;
  if (kept == nullptr || kept->ElementCount() > shard.ElementCount() || gathered <= 0) {
    const std::optional<Waste> named = WasteOfNamedGather(gather.op_name);
    return named && !value.FeedsProductOrKernel(gather) ? named : std::nullopt;
  }
  // To shard it along another axis, an all-to-all still moves one shard.
  const double left =
      kept->dimensions == shard.dimensions ? 0 : static_cast<double>(shard.ByteSize()) / gathered;
  return Waste{Waste::Kind::kForcedGather, std::min(left, 1.0),
               fmt::format("{} is gathered, and each device then keeps {}",
                           shard.ToStringWithoutLayout(), kept->ToStringWithoutLayout())};
}

std::optional<Waste> WasteOfNamedGather(std::string_view framework_op) {
  if (!framework_op.ends_with("/sharding_constraint")) return std::nullopt;
  return Waste{Waste::Kind::kForcedGather, 0, "it comes from with_sharding_constraint"};
}

}  // namespace fleetprof

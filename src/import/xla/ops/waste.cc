#include "import/xla/ops/waste.h"
#include <fmt/core.h>
#include <algorithm>
#include <cmath>
#include <numeric>
#include "base/text.h"
#include "import/xla/hlo/collectives.h"
#include "import/xla/hlo/cost.h"
#include "import/xla/hlo/cost_parts.h"
#include "import/xla/hlo/instruction_text.h"
#include "import/xla/hlo/products.h"
#include "import/xla/names.h"
#include "import/xla/ops/forced_gather.h"

namespace fleetprof {
namespace {

using hlo::Instruction;
using hlo::Shape;

std::string FromTo(const Shape& from, const Shape& to) {
  return fmt::format("{} to {}", from.ToString(), to.ToString());
}

// The axes that have more than one element, from the minor to the major.
hlo::Ints OrderOfAxes(const Shape& shape) {
  hlo::Ints order(shape.dimensions.size());
  std::iota(order.rbegin(), order.rend(), 0);
  if (shape.layout) order = shape.layout->minor_to_major;
  std::erase_if(order, [&](int64_t axis) {
    return static_cast<uint64_t>(axis) >= shape.dimensions.size() || shape.dimensions[axis] == 1;
  });
  return order;
}

bool ChangesLayout(const Shape& from, const Shape& to) {
  const bool retiles = from.layout && to.layout && from.layout->tiles != to.layout->tiles &&
                       from.layout->memory_space == to.layout->memory_space;
  return retiles || OrderOfAxes(from) != OrderOfAxes(to);
}

std::optional<Waste::Kind> KindOfMove(std::string_view opcode, const Shape& from, const Shape& to) {
  if (opcode == "transpose" || (opcode == "copy" && ChangesLayout(from, to)))
    return Waste::Kind::kLayoutCopy;
  return opcode == "reshape" ? std::optional(Waste::Kind::kReshape) : std::nullopt;
}

// It moves no data.
bool IsFree(const Instruction& op) {
  return op.opcode == "parameter" || op.opcode == "bitcast" || op.opcode == "tuple" ||
         op.opcode == "get-tuple-element";
}

bool IsFloat(const Shape& shape) { return shape.type.starts_with('f') || shape.type == "bf16"; }

class Inspector {
 public:
  Inspector(const hlo::Module& module, const Instruction& op, Plane::Kind device)
      : module_(module), op_(op), body_(hlo::BodyOf(module, op)), device_(device) {}

  std::optional<Waste> Inspect() const {
    if (op_.operands.empty()) return std::nullopt;
    if (hlo::CollectiveKind(op_.opcode) == "all-gather") return WasteOfGather(module_, op_);
    if (const std::optional<hlo::MatrixProduct> product = hlo::ProductOf(module_, op_))
      return BadlyShaped(*product);
    if (std::optional<Waste> move = Move()) return move;
    const Instruction* work = SoleWork(op_);
    if (work == nullptr || op_.shape->is_tuple()) return std::nullopt;
    if (work->opcode == "convert") return Upcast();
    return work->opcode == "copy" ? CopiedUpdate() : UnfusedUpdate(*work);
  }

 private:
  const Shape& Input() const { return hlo::OperandShape(module_, op_, 0); }
  const Instruction& At(uint32_t index) const { return module_.instructions()[index]; }

  // The one instruction of an op that does anything; null if there are several.
  const Instruction* SoleWork(const Instruction& op) const {
    const Instruction* work = nullptr;
    for (const Instruction& each : hlo::BodyOf(module_, op)) {
      if (IsFree(each) || each.opcode == "constant" || each.opcode == "broadcast") continue;
      if (std::exchange(work, &each) != nullptr) return nullptr;
    }
    return work;
  }

  // Whether the op has users, and all of them fit. A bitcast is looked through.
  template <typename Fits>
  bool AllUsers(const Instruction& op, const Fits& fits, int depth = 0) const {
    constexpr size_t kMostUsers = 8;
    constexpr int kDeepest = 3;
    return !op.users.empty() && op.users.size() <= kMostUsers &&
           std::ranges::all_of(op.users, [&](uint32_t user) {
             return At(user).opcode == "bitcast" && depth < kDeepest
                        ? AllUsers(At(user), fits, depth + 1)
                        : fits(At(user), op);
           });
  }

  // A CPU's compiler converts and transposes around every product, whatever the code says.
  bool IsUsersDoing(std::initializer_list<std::string_view> primitives) const {
    return device_ != Plane::Kind::kHost ||
           (std::ranges::count(primitives, TypeFromName(op_.op_name)) > 0 &&
            !Contains(op_.op_name, "->") && !Contains(op_.op_name, "transpose("));
  }

  std::optional<Waste> Move() const {
    std::optional<Waste::Kind> kind;
    for (const Instruction& each : body_) {
      const std::optional<Waste::Kind> own =
          KindOfMove(each.opcode, hlo::OperandShape(module_, each, 0), *each.shape);
      if (!own && !IsFree(each) && each.opcode != "copy") return std::nullopt;
      if (own && kind != Waste::Kind::kLayoutCopy) kind = own;
    }
    if (!kind || !IsUsersDoing({"transpose", "reshape"})) return std::nullopt;
    return Waste{*kind, 0, FromTo(Input(), *op_.shape)};
  }

  // A product or a sum can read the narrow type itself, and still add up in the wide one.
  std::optional<Waste> Upcast() const {
    const auto could_read_narrow = [&](const Instruction& user, const Instruction&) {
      const Instruction* work = SoleWork(user);
      if (work != nullptr && work->opcode == "convert")
        return user.shape->ElementBits() <= Input().ElementBits();
      if (work != nullptr && work->opcode == "reduce") return true;
      return hlo::ProductOf(module_, user) && user.operands.size() >= 2 &&
             IsWidened(At(user.operands[0])) && IsWidened(At(user.operands[1]));
    };
    if (device_ == Plane::Kind::kHost || !IsWidened(op_) || !AllUsers(op_, could_read_narrow))
      return std::nullopt;
    return Waste{Waste::Kind::kUpcast, 0,
                 fmt::format("{} to {}", Input().ToStringWithoutLayout(), op_.shape->type)};
  }

  bool IsWidened(const Instruction& value) const {
    const Instruction& op =
        value.opcode == "bitcast" && !value.operands.empty() ? At(value.operands[0]) : value;
    const Instruction* work = SoleWork(op);
    const Shape& from = hlo::OperandShape(module_, op, 0);
    return work != nullptr && work->opcode == "convert" && IsFloat(from) &&
           from.ElementBits() == 16 && op.shape->type == "f32";
  }

  // An update in place must first copy an array that its caller keeps.
  std::optional<Waste> CopiedUpdate() const {
    const auto updates_it = [&](const Instruction& user, const Instruction& array) {
      const Instruction& last = hlo::BodyOf(module_, user).back();
      return (last.opcode == "dynamic-update-slice" || last.opcode == "scatter") &&
             user.shape->dimensions == array.shape->dimensions;
    };
    const Instruction& source = At(op_.operands[0]);
    const bool is_argument = source.opcode == "parameter" &&
                             &module_.computations()[source.computation] == &module_.entry();
    if (!is_argument || !AllUsers(op_, updates_it)) return std::nullopt;
    return Waste{Waste::Kind::kCopiedUpdate, 0,
                 fmt::format("{} {}", source.op_name.empty() ? source.name : source.op_name,
                             op_.shape->ToStringWithoutLayout())};
  }

  // Fusing it into its one user spares writing its result and reading that again.
  std::optional<Waste> UnfusedUpdate(const Instruction& work) const {
    if (!hlo::IsElementwise(work.opcode) || op_.users.size() != 1) return std::nullopt;
    const Instruction* next = SoleWork(At(op_.users[0]));
    const double bytes = hlo::BytesAccessed(module_, op_);
    if (next == nullptr || !hlo::IsElementwise(next->opcode) || bytes <= 0 ||
        device_ == Plane::Kind::kHost)
      return std::nullopt;
    return Waste{Waste::Kind::kUnfusedUpdate,
                 std::max(1 - 2 * static_cast<double>(op_.shape->ByteSize()) / bytes, 0.0),
                 fmt::format("{} and then {} of {}", work.opcode, next->opcode,
                             op_.shape->ToStringWithoutLayout())};
  }

  std::optional<Waste> BadlyShaped(const hlo::MatrixProduct& product) const {
    const auto& [left, right, depth, width] = product;
    if (depth <= 0 || width <= 0 || !IsFloat(*left)) return std::nullopt;
    const std::string shapes =
        fmt::format("{} by {}", left->ToStringWithoutLayout(), right->ToStringWithoutLayout());
    if (device_ == Plane::Kind::kGpu) {
      const int64_t multiple = kGpuRowBits / std::max(left->ElementBits(), 1);
      for (const Shape* operand : {left, right, &hlo::FirstArray(*op_.shape)}) {
        const hlo::Ints axes = OrderOfAxes(*operand);
        if (axes.size() < 2 || operand->dimensions[axes[0]] % multiple == 0) continue;
        return Waste{Waste::Kind::kMisalignedProduct, kMisalignedFactor,
                     fmt::format("{}, where {} is no multiple of {}", shapes,
                                 operand->dimensions[axes[0]], multiple)};
      }
    }
    if (device_ != Plane::Kind::kTpu) return std::nullopt;
    // Newer chips have 256, but run two products of 128 at once.
    constexpr int64_t kSide = 128;
    const auto filled = [](int64_t length) {
      return static_cast<double>(length) / (std::ceil(static_cast<double>(length) / kSide) * kSide);
    };
    const double share = filled(depth) * filled(width);
    constexpr double kMostFilled = 0.75;
    if (share > kMostFilled) return std::nullopt;
    return Waste{std::min(depth, width) < kSide ? Waste::Kind::kSmallProduct
                                                : Waste::Kind::kMisalignedProduct,
                 share,
                 fmt::format("{}, which fills {:.0f}% of the matrix unit's {} by {}", shapes,
                             100 * share, kSide, kSide)};
  }

  const hlo::Module& module_;
  const Instruction& op_;
  const std::span<const Instruction> body_;
  const Plane::Kind device_;
};

}  // namespace

std::optional<Waste> WasteOf(const hlo::Module& module, const Instruction& instruction,
                             Plane::Kind device) {
  return Inspector(module, instruction, device).Inspect();
}

std::optional<Waste> WasteInText(const OpFacts& op) {
  if (op.category.starts_with("all-gather")) return WasteOfNamedGather(op.framework_op);
  const std::string_view expression = op.expression;
  const std::string_view name = expression.substr(0, expression.find(' '));
  if (!Contains(name, "copy") && !Contains(name, "reshape") && !Contains(name, "transpose"))
    return std::nullopt;
  const std::optional<hlo::InstructionText> text = hlo::ParseInstructionText(expression);
  if (!text || text->operands.size() != 1 || !text->operands[0].shape) return std::nullopt;
  const Shape& from = *text->operands[0].shape;
  // A fusion is named after what it holds.
  const bool only_copies = text->opcode == "fusion" && name.starts_with("%copy_bitcast_fusion") &&
                           from.type == text->shape.type &&
                           from.ElementCount() == text->shape.ElementCount();
  const std::optional<Waste::Kind> kind =
      KindOfMove(only_copies ? "copy" : text->opcode, from, text->shape);
  return kind ? std::optional(Waste{*kind, 0, FromTo(from, text->shape)}) : std::nullopt;
}

}  // namespace fleetprof

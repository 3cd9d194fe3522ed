#include "import/xla/hlo/collectives.h"

#include <absl/container/flat_hash_map.h>

#include "import/xla/hlo/schema.h"

namespace fleetprof::hlo {
namespace {

using Phase = Collective::Phase;
using namespace instruction_field;

Phase PhaseOf(std::string_view opcode) {
  if (opcode.ends_with("-done")) return Phase::kDone;
  const bool starts = opcode.ends_with("-start") || opcode == "send" || opcode == "recv";
  return starts ? Phase::kStart : Phase::kWhole;
}

Shape ShapeOf(Message instruction) {
  return ReadShape(instruction.Child(kShape)).value_or(Shape());
}

class CollectiveReader {
 public:
  explicit CollectiveReader(const std::function<void(const Collective&)>& visit) : visit_(visit) {}

  bool ReadComputation(Message computation) {
    instructions_.clear();
    by_id_.clear();
    started_.clear();
    std::optional<Collective> first;
    const bool whole = computation.ForEach([&](const Field& field) {
      if (field.number != computation_field::kInstruction) return;
      const Message instruction(field.bytes);
      const std::optional<Collective> collective = Read(instruction);
      instructions_.push_back(instruction);
      if (!collective) return;
      started_[LocalId(instruction.Int(kId))] = *collective;
      if (!first) first = collective;
      // Neither moves anything itself.
      const std::string_view opcode = instruction.Text(kOpcode);
      if (opcode != "async-update" && opcode != "call") visit_(*collective);
    });
    if (first) first_by_computation_[computation.Int(computation_field::kId)] = *first;
    return whole;
  }

 private:
  std::optional<Collective> Read(Message instruction) {
    const std::string_view opcode = instruction.Text(kOpcode);
    const bool wraps = opcode == "async-start" || opcode == "fusion";
    const bool continues = opcode.ends_with("-done") || opcode == "async-update";
    std::optional<Collective> found;
    if (wraps || opcode == "call") found = Lookup(first_by_computation_, instruction, kCalledIds);
    // A SparseCore's collective may lie behind a call, which passes it on to its own wrapper.
    if (opcode == "call") return found;
    if (continues) found = Lookup(started_, instruction, kOperandIds);
    if (!found && CollectiveKind(opcode).empty()) return std::nullopt;

    const std::string_view name = instruction.Text(kName);
    if (!found) {
      found = {.kind = CollectiveKind(opcode),
               .start_name = name,
               .operand_bytes = continues ? 0 : OperandBytes(instruction),
               .result_bytes = DeliveredBytes(opcode, ShapeOf(instruction)),
               .attributes = Attributes(instruction)};
    }
    found->name = name;
    found->opcode = opcode;
    found->phase = PhaseOf(opcode);
    if (wraps) found->start_name = name;
    return found;
  }

  template <typename Id>
  static std::optional<Collective> Lookup(const absl::flat_hash_map<Id, Collective>& known,
                                          Message instruction, uint32_t ids_field) {
    if (known.empty()) return std::nullopt;
    const Ints ids = instruction.List(ids_field);
    const auto found = ids.empty() ? known.end() : known.find(static_cast<Id>(ids[0]));
    return found == known.end() ? std::nullopt : std::optional(found->second);
  }

  uint64_t OperandBytes(Message instruction) {
    // Most computations have no collective, and so are never indexed.
    for (const Message earlier : instructions_) by_id_[LocalId(earlier.Int(kId))] = {earlier};
    instructions_.clear();
    uint64_t bytes = 0;
    for (const int64_t id : instruction.List(kOperandIds)) {
      Operand& operand = by_id_[LocalId(id)];
      if (!operand.bytes) operand.bytes = ShapeOf(operand.instruction).ByteSize();
      bytes = std::min(bytes + *operand.bytes, Shape::kMaxSize);
    }
    return bytes;
  }

  struct Operand {
    Message instruction;
    std::optional<uint64_t> bytes;
  };

  const std::function<void(const Collective&)>& visit_;
  absl::flat_hash_map<int64_t, Collective> first_by_computation_;
  // Of the computation that is being read.
  std::vector<Message> instructions_;  // Those that are not yet in by_id_.
  absl::flat_hash_map<uint32_t, Operand> by_id_;
  absl::flat_hash_map<uint32_t, Collective> started_;
};

}  // namespace

std::string_view CollectiveKind(std::string_view opcode) {
  constexpr std::string_view kKinds[] = {
      "all-reduce",           "all-gather",     "all-to-all",
      "ragged-all-to-all",    "reduce-scatter", "collective-permute",
      "collective-broadcast", "send",           "recv"};
  for (const std::string_view kind : kKinds) {
    if (!opcode.starts_with(kind)) continue;
    const std::string_view rest = opcode.substr(kind.size());
    if (rest.empty() || rest == "-start" || rest == "-done") return kind;
  }
  return {};
}

uint64_t DeliveredBytes(std::string_view opcode, const Shape& shape) {
  if (opcode == "send") return 0;
  if (opcode == "recv" && !shape.tuple.empty()) return shape.tuple[0].ByteSize();
  const bool holds_operands = opcode.ends_with("-start") && opcode != "all-reduce-start";
  return (holds_operands && shape.tuple.size() > 1 ? shape.tuple[1] : shape).ByteSize();
}

absl::Status VisitCollectives(std::string_view hlo_proto,
                              const std::function<void(const Collective&)>& visit) {
  CollectiveReader reader(visit);
  const Message proto(hlo_proto);
  bool sound = proto.ForEach([](const Field&) {});
  const bool whole = proto.Child(proto_field::kModule).ForEach([&](const Field& field) {
    if (field.number != module_field::kComputation) return;
    sound = reader.ReadComputation(Message(field.bytes)) && sound;
  });
  return whole && sound ? absl::OkStatus() : Damaged();
}

}  // namespace fleetprof::hlo

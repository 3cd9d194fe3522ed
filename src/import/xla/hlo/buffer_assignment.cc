#include "import/xla/hlo/buffer_assignment.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace fleetprof::hlo {
namespace {

const Shape* PartOf(const Shape* shape, const Ints& index) {
  for (const int64_t element : index) {
    if (element < 0 || element >= std::ssize(shape->tuple)) return nullptr;
    shape = &shape->tuple[element];
  }
  return shape;
}

BufferKind KindOf(Message allocation) {
  if (allocation.Int(5) != 0) return BufferKind::kParameter;
  if (allocation.Int(7) != 0) return BufferKind::kOutput;
  if (allocation.Int(3) != 0) return BufferKind::kThreadLocal;
  return allocation.Int(12) != 0 ? BufferKind::kConstant : BufferKind::kTemporary;
}

class AssignmentReader {
 public:
  explicit AssignmentReader(const Module& module) : module_(module) {
    for (const Instruction& op : module.instructions()) instruction_by_id_[op.id] = &op;
  }

  absl::StatusOr<BufferAssignment> Read() && {
    const Message proto = module_.buffer_assignment();
    sound_ = proto.ForEach([](const Field&) {});
    for (const Message buffer : proto.Children(1)) ReadBuffer(buffer);
    for (const Message allocation : proto.Children(3)) ReadAllocation(allocation);
    for (const Message heap : proto.Children(4)) ReadHeap(heap);
    if (!sound_) return absl::DataLossError("its buffer assignment is damaged");
    return std::move(result_);
  }

 private:
  uint64_t Size(int64_t stored) {
    const auto bytes = static_cast<uint64_t>(stored);
    sound_ = sound_ && bytes <= Shape::kMaxSize - total_bytes_;
    if (sound_) total_bytes_ += bytes;
    return bytes;
  }

  std::optional<uint32_t> BufferOf(int64_t id) {
    const auto found = buffer_by_id_.find(id);
    if (found != buffer_by_id_.end()) return found->second;
    sound_ = false;
    return std::nullopt;
  }

  // Old files give the instruction's name, and new ones its id.
  const Instruction* InstructionAt(Message location) const {
    if (location.Has(2)) return module_.Find(location.Text(2));
    const auto found = instruction_by_id_.find(location.Int(4));
    return found == instruction_by_id_.end() ? nullptr : found->second;
  }

  void ReadBuffer(Message proto) {
    Buffer buffer{.instruction = InstructionAt(proto.Child(3)),
                  .shape_index = proto.Child(3).List(3),
                  .memory_space = proto.Int(4),
                  .bytes = Size(proto.Int(2))};
    sound_ = sound_ && buffer.shape_index.size() <= Shape::kMaxNesting;
    if (!sound_) return;
    if (buffer.instruction != nullptr) {
      buffer.shape = PartOf(buffer.instruction->shape, buffer.shape_index);
    }
    buffer_by_id_[proto.Int(1)] = result_.buffers.size();
    result_.buffers.push_back(std::move(buffer));
  }

  void ReadAllocation(Message proto) {
    Allocation& allocation = result_.allocations.emplace_back();
    const BufferKind kind = KindOf(proto);
    const int64_t space = proto.Int(8);
    const Instruction* argument = nullptr;
    for (const Message assigned : proto.Children(9)) {
      const std::optional<uint32_t> index = BufferOf(assigned.Int(1));
      if (!index) return;
      Buffer& buffer = result_.buffers[*index];
      buffer.kind = kind;
      buffer.memory_space = space;
      if (buffer.bytes > allocation.whole.bytes) allocation.whole = buffer;
      allocation.buffers.push_back(*index);
      const Instruction* op = buffer.instruction;
      if (op != nullptr && op->opcode == "parameter" &&
          &module_.computations()[op->computation] == &module_.entry())
        argument = op;
    }
    allocation.whole.argument = argument;
    allocation.whole.kind = kind;
    allocation.whole.memory_space = space;
    allocation.whole.bytes = Size(proto.Int(2));
  }

  void ReadHeap(Message proto) {
    std::vector<HeapEvent>& heap = result_.heaps.emplace_back();
    for (const Message event : proto.Children(1)) {
      const int64_t kind = event.Int(1);
      const std::optional<uint32_t> buffer = BufferOf(event.Int(2));
      const std::optional<uint32_t> other = kind == 2 ? BufferOf(event.Int(5)) : buffer;
      sound_ = sound_ && kind >= 0 && kind <= 2;
      if (!sound_) return;
      heap.push_back({static_cast<HeapEvent::Kind>(kind), *buffer, *other});
    }
  }

  const Module& module_;
  absl::flat_hash_map<int64_t, const Instruction*> instruction_by_id_;
  absl::flat_hash_map<int64_t, uint32_t> buffer_by_id_;
  BufferAssignment result_;
  uint64_t total_bytes_ = 0;
  bool sound_ = true;
};

}  // namespace

uint64_t Buffer::PaddingBytes() const {
  // A tuple's own buffer is a table of pointers.
  if (shape == nullptr || shape->is_tuple()) return 0;
  return bytes - std::min(bytes, shape->ByteSize());
}

absl::StatusOr<BufferAssignment> ReadBufferAssignment(const Module& module) {
  return AssignmentReader(module).Read();
}

}  // namespace fleetprof::hlo

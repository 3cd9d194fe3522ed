// Where the compiler put each value of a program, and when it takes and frees that memory.
#pragma once

#include <vector>

#include "import/xla/hlo/module.h"

namespace fleetprof::hlo {

enum class BufferKind { kParameter, kOutput, kThreadLocal, kConstant, kTemporary };

// It points into the module.
struct Buffer {
  const Instruction* instruction = nullptr;  // Null, like `shape`, if the file does not tell.
  const Shape* shape = nullptr;
  // For the whole of an allocation that the caller passes in: that parameter of the program.
  const Instruction* argument = nullptr;
  Ints shape_index;  // Which part of a tuple it is.
  BufferKind kind = BufferKind::kTemporary;
  int64_t memory_space = 0;
  uint64_t bytes = 0;

  // What the layout adds to the elements.
  uint64_t PaddingBytes() const;
};

// Memory that the runtime reserves in one piece.
struct Allocation {
  Buffer whole;  // Described by its largest buffer, but with its own size.
  std::vector<uint32_t> buffers;
};

struct HeapEvent {
  enum class Kind { kAllocate, kFree, kShare };

  Kind kind;
  uint32_t buffer;
  uint32_t shared_with;  // For kShare.
};

struct BufferAssignment {
  std::vector<Buffer> buffers;
  std::vector<Allocation> allocations;
  // The events of each heap in the program's order. Heaps do not overlap in memory.
  std::vector<std::vector<HeapEvent>> heaps;
};

// With no allocations if the file has no assignment. DATA_LOSS if it is malformed. No sum of its
// sizes overflows.
absl::StatusOr<BufferAssignment> ReadBufferAssignment(const Module& module);

}  // namespace fleetprof::hlo

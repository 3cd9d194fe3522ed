// A compiled program's graph. It is immutable, so any thread may use it.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "import/xla/hlo/attributes.h"
#include "import/xla/hlo/shape.h"

namespace fleetprof::hlo {

using Indexes = std::span<const uint32_t>;

struct SourceLocation {
  std::string_view file;  // Empty if it is unknown.
  std::string_view function;
  int64_t line = 0;
  int64_t column = 0;

  std::string ToString() const;  // "file:line", or empty.
};

// What it points to belongs to the module. Its text is valid UTF-8, unlike that of `attributes`.
struct Instruction {
  std::string_view name;
  std::string_view opcode;
  const Shape* shape = nullptr;
  int64_t id = 0;
  uint32_t computation = 0;

  // Into the module's instructions. Operands come earlier in the same computation.
  Indexes operands;
  Indexes users;  // Each once, in order.
  Indexes control_predecessors;
  // Into the module's computations; all come before its own. A loop has its body, then its
  // condition.
  Indexes called;

  std::string_view op_name;  // The framework's.
  std::string_view op_type;
  std::string_view deduplicated_name;
  const SourceLocation* source = nullptr;  // Never null.
  uint32_t stack_frame = 0;

  std::string_view backend_config;
  Attributes attributes;
};

struct Computation {
  std::string_view name;
  // Its instructions are those from `begin` up to `end`. There is at least one.
  uint32_t begin = 0;
  uint32_t end = 0;
  uint32_t root = 0;
  Indexes schedule;  // The order in which they run, or else as they are stored.
};

class Module {
 public:
  // Calls nest no deeper, so recursion is safe; but many may share one callee.
  static constexpr int kMaxCallDepth = 256;

  // From a serialised HloProto, to which it keeps no reference. Large literals are left out.
  // DATA_LOSS if it is malformed, has no computation, passes a limit, or its references dangle or
  // form a cycle.
  static absl::StatusOr<std::shared_ptr<const Module>> Parse(std::string_view hlo_proto);
  // The name alone, at no cost.
  static std::string NameOf(std::string_view hlo_proto);

  ~Module();

  std::string_view name() const { return name_; }
  std::span<const Computation> computations() const { return computations_; }
  std::span<const Instruction> instructions() const { return instructions_; }
  const Computation& entry() const { return computations_[entry_]; }

  // Null if there is none.
  const Instruction* Find(std::string_view instruction_name) const;
  uint32_t IndexOf(const Instruction& instruction) const {
    return static_cast<uint32_t>(&instruction - instructions_.data());
  }
  std::span<const Instruction> InstructionsOf(const Computation& computation) const {
    return instructions().subspan(computation.begin, computation.end - computation.begin);
  }

  // The innermost call first. It ends after 128 KiB of names, which is about a thousand calls.
  std::vector<SourceLocation> CallStack(const Instruction& instruction) const;

  // The BufferAssignmentProto, which is empty if the file has none.
  Message buffer_assignment() const { return buffer_assignment_; }

 private:
  class Parser;
  struct Storage;

  Module();

  std::unique_ptr<Storage> storage_;
  std::string_view name_;
  std::vector<Computation> computations_;
  std::vector<Instruction> instructions_;
  uint32_t entry_ = 0;
  Message buffer_assignment_;
};

}  // namespace fleetprof::hlo

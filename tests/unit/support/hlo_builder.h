// The parts of an HloProto. But for shapes, each is a field of its parent.
#pragma once

#include <string>

#include "import/xla/hlo/message.h"
#include "support/proto_fields.h"

namespace fleetprof::test {

inline std::string Floats(int64_t count) { return Int(2, 11) + Int(3, count); }
inline std::string Tuple(const std::string& a, const std::string& b) {
  return Int(2, 13) + Sub(4, a) + Sub(4, b);
}

inline std::string Op(int64_t id, const std::string& name, const std::string& opcode,
                      const hlo::Ints& operands = {}, const std::string& more = "",
                      const std::string& shape = Floats(8)) {
  std::string op = Sub(1, name) + Sub(2, opcode) + Sub(3, shape) + Int(35, id) + more;
  for (const int64_t operand : operands) op += Int(36, operand);
  return Sub(2, op);
}

inline std::string Computation(int64_t id, const std::string& ops) {
  return Sub(3, Sub(1, "c" + std::to_string(id)) + Int(5, id) + ops);
}

inline std::string Program(const std::string& computations, const std::string& buffers = "") {
  return Sub(1, Sub(1, "jit_step") + computations) + Sub(3, buffers);
}

inline std::string LogicalBuffer(int64_t id, int64_t bytes, int64_t op,
                                 const std::string& index = "") {
  return Sub(1, Int(1, id) + Int(2, bytes) + Sub(3, Int(4, op) + index));
}

inline std::string Allocation(int64_t bytes, const hlo::Ints& buffers,
                              const std::string& flags = "") {
  std::string allocation = Int(2, bytes) + flags;
  for (const int64_t buffer : buffers) allocation += Sub(9, Int(1, buffer));
  return Sub(3, allocation);
}

inline std::string Allocate(int64_t buffer) { return Sub(1, Int(2, buffer)); }
inline std::string Free(int64_t buffer) { return Sub(1, Int(1, 1) + Int(2, buffer)); }
inline std::string Share(int64_t buffer, int64_t with) {
  return Sub(1, Int(1, 2) + Int(2, buffer) + Int(5, with));
}

}  // namespace fleetprof::test

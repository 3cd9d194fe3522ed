#include "import/xla/hlo/opcodes.h"

#include "import/xla/hlo/message.h"
#include "import/xla/hlo/schema.h"

namespace fleetprof {

absl::Status VisitOpcodes(std::string_view hlo_proto,
                          const std::function<void(std::string_view name, std::string_view opcode,
                                                   uint32_t computation)>& visit) {
  using namespace hlo;
  bool sound = true;
  uint32_t computations = 0;
  const auto for_each = [&](Message parent, uint32_t number, const auto& visit_child) {
    const bool whole = parent.ForEach([&](const Field& field) {
      if (field.number == number) visit_child(Message(field.bytes));
    });
    sound = sound && whole;
  };
  for_each(Message(hlo_proto), proto_field::kModule, [&](Message module) {
    for_each(module, module_field::kComputation, [&](Message computation) {
      for_each(computation, computation_field::kInstruction, [&](Message op) {
        visit(op.Text(instruction_field::kName), op.Text(instruction_field::kOpcode), computations);
      });
      ++computations;
    });
  });
  return sound ? absl::OkStatus() : Damaged();
}

}  // namespace fleetprof

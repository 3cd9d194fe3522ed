#include "hlo/opcodes.h"

#include <protozero/pbf_reader.hpp>

namespace fleetprof {
namespace {

constexpr auto kBytes = protozero::pbf_wire_type::length_delimited;

// HloProto.hlo_module, HloModuleProto.computations, HloComputationProto.instructions.
constexpr uint32_t kModule = 1;
constexpr uint32_t kComputation = 3;
constexpr uint32_t kInstruction = 2;
// Of HloInstructionProto.
constexpr uint32_t kName = 1;
constexpr uint32_t kOpcode = 2;

std::string_view TextField(protozero::pbf_reader message, uint32_t field) {
  if (!message.next(field, kBytes)) return {};
  const protozero::data_view text = message.get_view();
  return {text.data(), text.size()};
}

}  // namespace

absl::Status VisitOpcodes(
    std::string_view hlo_proto,
    const std::function<void(std::string_view name, std::string_view opcode)>& visit) {
  try {
    for (protozero::pbf_reader proto(hlo_proto.data(), hlo_proto.size());
         proto.next(kModule, kBytes);) {
      for (auto module = proto.get_message(); module.next(kComputation, kBytes);) {
        for (auto computation = module.get_message(); computation.next(kInstruction, kBytes);) {
          const protozero::pbf_reader instruction = computation.get_message();
          visit(TextField(instruction, kName), TextField(instruction, kOpcode));
        }
      }
    }
  } catch (const protozero::exception&) {
    return absl::DataLossError("its HLO is damaged");
  }
  return absl::OkStatus();
}

}  // namespace fleetprof

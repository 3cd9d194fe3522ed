#include "import/xla/instructions.h"

#include "import/xla/hlo/collectives.h"
#include "import/xla/hlo/opcodes.h"

namespace fleetprof {

void Instructions::Read(const std::set<uint64_t>& ids) {
  for (const uint64_t id : ids) programs_[id];
  if (trace_.details == nullptr) return;
  status_.Update(trace_.details->VisitPrograms([&](uint64_t id, std::string_view proto) {
    if (!ids.contains(id)) return;
    auto& outlines = programs_[id];
    bool wraps = false;
    status_.Update(VisitOpcodes(
        proto, [&](std::string_view name, std::string_view opcode, uint32_t computation) {
          outlines[std::string(name)] = {std::string(opcode), computation};
          wraps = wraps || opcode == "async-start";
        }));
    if (!wraps) return;
    status_.Update(hlo::VisitCollectives(proto, [&](const hlo::Collective& found) {
      if (found.opcode.starts_with("async-")) outlines[std::string(found.name)].opcode = found.kind;
    }));
  }));
}

const InstructionOutline* Instructions::Find(std::optional<uint64_t> program_id,
                                             std::string_view name) const {
  const auto program = program_id ? programs_.find(*program_id) : programs_.end();
  if (program == programs_.end()) return nullptr;
  const auto found = program->second.find(absl::string_view(name.data(), name.size()));
  return found == program->second.end() ? nullptr : &found->second;
}

}  // namespace fleetprof

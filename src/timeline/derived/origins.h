// Where each op of a trace comes from: its program, its framework op and its line of source.
#pragma once

#include <string>
#include <vector>

#include "base/spill.h"
#include "model/event_ref.h"
#include "model/host_slice.h"

namespace fleetprof {

// Text that is not known is empty. The names are those of the op tables.
struct OpOrigin {
  std::string program;
  std::optional<uint64_t> program_id;
  std::string op;  // The HLO op.
  std::string framework_op;
  std::string source;  // file:line
  // Its turn in the program, if it is in the entry computation and the file holds that.
  uint32_t turn = UINT32_MAX;
  std::string inputs;  // Their types and shapes, for an op outside any compiled program.
};

// Beside the model's ops.
using OpOrigins = std::vector<OpOrigin>;

absl::StatusOr<OpOrigins> ReadOrigins(const HostModel& model, ProgramLibrary& library);

}  // namespace fleetprof

// What the HLO says an instruction is, for the ops whose events do not tell.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <set>

#include "base/status.h"
#include "model/trace.h"

namespace fleetprof {

struct InstructionOutline {
  std::string opcode;  // Of one that only wraps a collective, that collective's kind.
  uint32_t computation;
};

// Each program is read when it is first wanted, and no module is built. For one thread.
class Instructions {
 public:
  // The trace must outlive this.
  explicit Instructions(const Trace& trace) : trace_(trace) {}

  // Reads the programs of the types that are `wanted`, unless it has.
  template <typename Wanted>
  void Read(const Plane& plane, const Wanted& wanted) {
    std::set<uint64_t> ids;
    for (const EventType& type : plane.types) {
      if (type.program_id && !programs_.contains(*type.program_id) && wanted(type))
        ids.insert(*type.program_id);
    }
    if (!ids.empty()) Read(ids);
  }

  // Null if its program was not read, or lacks it.
  const InstructionOutline* Find(std::optional<uint64_t> program_id, std::string_view name) const;
  // An error if some program could not be read.
  const absl::Status& status() const { return status_; }

 private:
  void Read(const std::set<uint64_t>& ids);

  const Trace& trace_;
  absl::flat_hash_map<uint64_t, absl::flat_hash_map<std::string, InstructionOutline>> programs_;
  absl::Status status_;
};

}  // namespace fleetprof

// Where each op of a trace comes from: its program, its framework op and its line of source.
#pragma once

#include <string>
#include <vector>

#include "base/spill.h"
#include "import/xla/program_library.h"
#include "model/event_ref.h"
#include "model/labels.h"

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
};

// It holds 4 bytes an event for GPU streams whose events name their framework ops, and otherwise
// only an entry for each type. Thread-safe once read.
class OpOrigins {
 public:
  // The trace must outlive the result.
  static absl::StatusOr<OpOrigins> Read(const Trace& trace, const Labels& labels,
                                        ProgramLibrary& library);

  // Empty for a plane that runs no ops.
  std::span<const OpOrigin> In(size_t plane) const { return planes_[plane].origins; }
  // An index into those of the event's plane, which must have some.
  uint32_t IndexOf(EventRef event) const;
  // Null if the plane runs no ops.
  const OpOrigin* Of(EventRef event) const;

 private:
  struct OfPlane {
    std::vector<OpOrigin> origins;  // The first are beside the plane's types.
    std::vector<SpillVector<uint32_t>> by_track_and_event;
  };
  class Reader;

  const Trace* trace_ = nullptr;
  std::vector<OfPlane> planes_;
};

}  // namespace fleetprof

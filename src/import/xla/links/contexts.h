// The marks by which a profiler says that one event leads to another. Private to `Links`.
#pragma once

#include <array>
#include <vector>

#include "base/spill.h"
#include "base/status.h"
#include "model/event_ref.h"

namespace fleetprof {

// What the two ends of a link have in common.
struct Context {
  enum Kind : uint8_t { kExplicit, kGpuLaunch, kTpuLaunch, kTpuQueue, kExecutor };

  Kind kind;
  std::array<int64_t, 3> id;

  auto operator<=>(const Context&) const = default;
};

struct LinkEnd {
  Context context;
  bool is_consumer;
  uint32_t node;

  auto operator<=>(const LinkEnd&) const = default;
};

struct TrackMarks {
  SpillVector<LinkEnd> ends;
  std::vector<bool> is_async;  // By event. These take no part in nesting.
};

// Reads the marks of one plane's tracks.
class ContextReader {
 public:
  ContextReader(const Trace& trace, uint32_t plane);

  // The track's events are the nodes from `first_node` on.
  absl::StatusOr<TrackMarks> Read(uint32_t track, uint32_t first_node) const;

  // Some events are linked by convention, through arguments that are not there for the purpose.
  struct Convention {
    Context::Kind kind = Context::kExplicit;
    bool is_consumer = false;
  };

 private:
  const Trace& trace_;
  const uint32_t plane_;
  std::vector<Convention> conventions_;  // By type.
};

}  // namespace fleetprof

// The edges between a host's threads and devices. They hold times and names, and no reference to
// the trace, so that a job can be replayed from its hosts' summaries.
#pragma once

#include <string>
#include <vector>

#include "model/trace.h"

namespace fleetprof {

// Work at `to` could not go on before the work at `from` had got that far.
struct Dependency {
  enum class Kind : uint8_t {
    kLaunch,  // From a thread's call to the start of what it runs on a device.
    kSync,    // From the end of a device's work to the return of a thread that waits for it.
    kQueue,   // From one thread's hand-over to the return of another that waits for it.
  };

  struct End {
    uint32_t lane;  // An index into the lanes.
    Picos time;
  };

  Kind kind;
  End from;
  End to;
  uint32_t name;  // An index into the names: the call that launches, or that waits.
  // How long `to` had nothing to do before it went on. If this is 0, the edge held nothing up.
  Picos waited;
};

struct Dependencies {
  std::vector<std::string> lanes;  // Threads, and devices or their streams.
  std::vector<std::string> names;
  std::vector<Dependency> list;  // In order of the times at which they end.
};

inline std::string_view NameOf(Dependency::Kind kind) {
  constexpr std::string_view kNames[] = {"launch", "sync", "queue"};
  return kNames[static_cast<size_t>(kind)];
}

}  // namespace fleetprof

// What a span of a host says about where that host's time goes.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace fleetprof {

// What time is spent on, in the terms in which advice is given.
enum class WorkKind : uint8_t {
  kCompute,
  kCollective,
  kInput,
  kTransfer,
  kCopy,
  kCompile,
  kGc,
  kCheckpoint,
  kLaunch,    // A framework's own work to hand ops to a device.
  kHostCode,  // Any other span or function on the host.
  kUntraced,  // The host runs, and no span says what.
  kIdle,      // A device pauses for a reason that the trace does not show.
};

inline constexpr std::string_view kWorkKindNames[] = {
    "compute", "collective", "input",  "transfer", "copy",     "compile",
    "gc",      "checkpoint", "launch", "host",     "untraced", "idle"};

inline std::string_view NameOf(WorkKind kind) { return kWorkKindNames[static_cast<size_t>(kind)]; }

// Whose name a span bears. The later, the better a user knows it.
enum class Author : uint8_t { kLibrary, kUserFunction, kUserAnnotation };

// Of a span on one of the host's threads. Its `Label` has the rest.
struct SpanMeaning {
  std::string_view name;  // It belongs to the trace.
  Author author = Author::kLibrary;
  // Also that of the spans inside it. With none, it has that of the span around it.
  std::optional<WorkKind> kind;
  // It only passes control on, as a decorator or a thread's bootstrap does, and explains nothing.
  bool is_plumbing = false;
  // The functions that it calls are its library's too, whatever their names.
  bool hides_callees = false;
  // It is known to take time of its own, as a sleep does, rather than to wait for other work.
  bool never_waits = false;
  bool waits_for_loader = false;  // For other processes, which the trace does not hold.
  bool launches_kernels = false;
  // Python calls it as its collector starts, and again as that stops.
  bool brackets_gc = false;
};

}  // namespace fleetprof

// Processes that this one cannot wait for, since they are not its children.
#pragma once

#include <sys/types.h>

#include <string>

#include "base/status.h"

namespace fleetprof {

// Names one process for ever, which an id alone does not: ids are reused.
struct ProcessIdentity {
  // Of a process that exists now, even if it has ended and not been waited for.
  static absl::StatusOr<ProcessIdentity> Of(pid_t pid);

  bool IsRunning() const;

  // Whether it was started on another machine that shares this home directory.
  bool IsElsewhere() const;

  pid_t pid = 0;
  std::string start;  // In clock ticks since the boot.
  std::string boot;
  std::string host;
};

// Ends a process that leads a session, and all others of that session, and waits until they are
// gone. They get half a minute after SIGTERM. If `leader` is not running, nothing is signalled.
absl::Status StopSession(const ProcessIdentity& leader);

}  // namespace fleetprof

// All of capture's flags, which watch takes too.
#pragma once

#include <string>
#include <vector>

#include "capture/capture.h"
#include "cli/capture_flags.h"
#include "cli/capture_route_flags.h"

namespace fleetprof::cli {

// The flags store their values in this object.
struct CaptureFlags {
  std::vector<Flag> Flags();

  // INVALID_ARGUMENT for flags that do not go together.
  absl::StatusOr<CapturePlan> Plan() const;

  CapturePlan typed;  // The parts that a flag gives as they are.
  std::string log_directory;
  HostFlags hosts;
  RouteFlags route;
  std::string framework;
  std::vector<std::string> options;
  std::vector<std::string> extras;
  bool json = false;
};

}  // namespace fleetprof::cli

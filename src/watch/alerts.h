// Gives a trouble its host, its cause and its cost, as far as the windows show them.
#pragma once

#include "watch/judge.h"
#include "watch/window.h"

namespace fleetprof::watch {

struct Evidence {
  const Window& latest;
  const Window* before;  // The one in which the job fell silent, if it did so in a window.
  const Window* stacks;  // A moment with Python's stacks, taken once the job hangs.
  const LoadedJob* baseline;
  double usual_ms;
};

struct Alert {
  Finding finding;
  const Window* window;  // The one to keep. It has no files if nothing was recorded.
};

Alert DescribeTrouble(const Onset& onset, const Evidence& evidence);

std::string DescribeRecovery(const Recovery& recovery);

}  // namespace fleetprof::watch

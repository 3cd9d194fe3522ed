#pragma once

#include <algorithm>
#include "model/intervals.h"

namespace fleetprof {

// How finely a host's time is kept, so that a step of a million kernels has few nodes.
struct Grain {
  Grain(Picos typical_step, Picos capture)
      : step(std::max<Picos>(typical_step, 1)),
        node(std::max({step / 64, capture / 8192, Picos{1}})),
        silence(std::max<Picos>(step / 200, 1)),
        sample(std::max({step / 1000, capture / 500'000, Picos{1}})) {}

  Picos step;
  Picos node;     // The least distance between launches that get an edge for no other reason.
  Picos silence;  // The shortest stretch with no event that may be an unrecorded wait.
  Picos sample;   // Shorter spans are sampled rather than kept.
};

}  // namespace fleetprof

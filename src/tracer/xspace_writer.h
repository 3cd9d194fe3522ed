#pragma once

#include <string>

#include "tracer/events.h"

namespace fleetprof::tracer {

// The content of a .xplane.pb file, laid out as JAX lays out its host's events.
std::string EncodeXSpace(const Recording& recording, const Events& events,
                         const std::string& machine);

}  // namespace fleetprof::tracer

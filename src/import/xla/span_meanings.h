// Tells the spans and functions of a JAX or TensorFlow job from those of its libraries.
#pragma once

#include "model/span_meaning.h"
#include "model/trace.h"

namespace fleetprof {

SpanMeaning MeaningOfXlaSpan(const EventType& type);

}  // namespace fleetprof

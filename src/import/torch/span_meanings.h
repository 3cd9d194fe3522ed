// Tells the spans and functions of a PyTorch job from PyTorch's own.
#pragma once

#include "import/torch/event_kinds.h"
#include "model/span_meaning.h"

namespace fleetprof::torch {

// `name` is that of the event's type, which the result points into.
SpanMeaning MeaningOfSpan(Category category, std::string_view name);

}  // namespace fleetprof::torch

#pragma once

#include "import/torch/process_facts.h"
#include "model/links.h"

namespace fleetprof::torch {

// From each launch to its work on a GPU, and from each forward op to its node of the backward pass.
absl::StatusOr<Links> FindLinks(const Trace& trace, const ProcessFacts& facts);

}  // namespace fleetprof::torch

// What a TPU's plane says about its ops.
#pragma once

#include <vector>

#include "analysis/ops/op.h"
#include "base/status.h"

namespace fleetprof {

// The facts of each of the plane's types that is `wanted`; the others' are empty.
absl::StatusOr<std::vector<OpFacts>> ReadTpuFacts(const Trace& trace, size_t plane,
                                                  const std::vector<bool>& wanted);

// From the figures that a profiler recorded; all bytes count as HBM's.
OpWork RecordedWork(const ArgumentView& flops, const ArgumentView& model_flops,
                    const ArgumentView& bytes);

}  // namespace fleetprof

// What a TPU's plane says about its ops.
#pragma once

#include <functional>
#include <span>

#include "base/status.h"
#include "model/op_facts.h"

namespace fleetprof {

// Calls `take(i, facts)` for each of `types`, which are the plane's, from several threads at once.
// The facts have no key.
absl::Status ReadTpuFacts(const Trace& trace, size_t plane, std::span<const uint32_t> types,
                          const std::function<void(size_t i, OpFacts facts)>& take);

// From the figures that a profiler recorded; all bytes count as HBM's.
OpWork RecordedWork(const ArgumentView& flops, const ArgumentView& model_flops,
                    const ArgumentView& bytes);

}  // namespace fleetprof

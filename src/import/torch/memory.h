// What the instants and counters on the threads record.
#pragma once

#include "import/torch/process_facts.h"
#include "model/allocators.h"
#include "model/counters.h"
#include "model/host_model.h"

namespace fleetprof::torch {

// One for the CPU and for each GPU, from what profile_memory=True records.
absl::StatusOr<std::vector<Allocator>> ReadAllocators(const Trace& trace,
                                                      const ProcessFacts& facts);

// The file's own counters, and the bytes that each GPU's caching allocator holds, used or not.
absl::StatusOr<std::vector<CounterSeries>> ReadCounters(const Trace& trace,
                                                        const ProcessFacts& facts);

absl::StatusOr<MemoryOutline> OutlineMemory(const HostModel& model, const ProcessFacts& facts);

}  // namespace fleetprof::torch

// The importer's answers about ops and kernels. Importer has their contracts.
#pragma once

#include "import/torch/process_facts.h"
#include "model/importer.h"

namespace fleetprof::torch {

OpDescriptions DescribeOps(const HostModel& model, const ProcessFacts& facts);

// A call's FLOPs and bytes are shared among its kernels by their times, since nothing tells which
// of them does what.
RecordedUse ReadRecordedUse(const HostSlice& host, const ProcessFacts& facts,
                            std::span<const OpFacts> ops);

absl::StatusOr<std::vector<KernelLaunches>> ReadKernels(const HostSlice& host,
                                                        const ProcessFacts& facts,
                                                        std::span<const OpFacts> ops);

absl::Status VisitCopySizes(const HostModel& model, size_t plane, size_t track,
                            const std::function<void(size_t event, uint64_t bytes)>& visit);

}  // namespace fleetprof::torch

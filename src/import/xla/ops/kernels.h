// Reads the shapes of kernels' launches, and the sizes of copies.
#pragma once

#include "model/importer.h"

namespace fleetprof {

// Nothing where neither the kernel's name nor its op tells, as for Triton's products.
std::optional<bool> UsesTensorCores(std::string_view kernel, const OpFacts& op);

// As the functions of Importer.
absl::StatusOr<std::vector<KernelLaunches>> ReadKernels(const HostSlice& host,
                                                        std::span<const OpFacts> facts);
absl::Status VisitCopySizes(const HostModel& model, size_t plane, size_t track,
                            const std::function<void(size_t event, uint64_t bytes)>& visit);

}  // namespace fleetprof

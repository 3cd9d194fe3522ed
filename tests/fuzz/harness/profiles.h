// Small, sound inputs that between them give every analysis something to do.
#pragma once

#include <string>
#include <vector>

namespace fleetprof::test {

// An HloProto with ops of every cost, collectives, a schedule, stack frames and buffers.
std::string SeedProgram();

// A host that trains on its CPU, and reaches each step's collective `late_ms` after the others.
std::string CpuProfile(int64_t late_ms = 0);
std::string GpuProfile(int64_t late_ms = 0);

// Those two, a TPU's, a TensorFlow trainer's, and a server's.
std::vector<std::string> SeedProfiles();

}  // namespace fleetprof::test

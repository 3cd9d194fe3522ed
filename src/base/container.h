// What this process's control groups allow it, in either version of cgroups. Each answer is the
// tightest limit on its own group and those above it, or nothing if none has one. `root` is put
// before /proc and /sys.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace fleetprof {

// In bytes.
std::optional<uint64_t> ContainerMemory(const std::string& root = "");

// The CPU quota in cores, rounded up so that all of it can be used.
std::optional<uint64_t> ContainerCores(const std::string& root = "");

// The cores of the affinity mask, or the quota if that is fewer. At least 1.
size_t UsableCores(const std::string& root = "");

}  // namespace fleetprof

// The one rule that keeps a small input from filling memory or disk. docs/limits.md has the others.
#pragma once

#include <algorithm>
#include <cstdint>

namespace fleetprof {

// The most that `size` bytes may grow to, by being unpacked or by referring to one text many times.
constexpr uint64_t ExpansionLimit(uint64_t size) {
  constexpr uint64_t kBeyondAnyFile = uint64_t{1} << 52;
  return (1 << 20) + 256 * std::min(size, kBeyondAnyFile);
}

}  // namespace fleetprof

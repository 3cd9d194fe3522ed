// What an accelerator is, and the most that it can do.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "model/trace.h"

namespace fleetprof {

// The paths along which a device moves bytes. All but the first are a TPU's, on the chip.
enum MemoryPath { kHbm, kCmemRead, kCmemWrite, kVmemRead, kVmemWrite, kMemoryPaths };

using ByMemoryPath = std::array<std::optional<double>, kMemoryPaths>;

// In decimal units. A peak that is not known has no value; the others are positive.
struct Peaks {
  std::optional<double> gflop_per_s;  // Of dense 16-bit matrix products.
  ByMemoryPath gb_per_s;

  // The FLOPs a byte of HBM above which an op can reach the compute peak.
  std::optional<double> RidgePoint() const {
    if (!gflop_per_s || !gb_per_s[kHbm]) return std::nullopt;
    return *gflop_per_s / *gb_per_s[kHbm];
  }
};

struct DeviceModel {
  std::string name;
  std::optional<int64_t> cores;  // A GPU's multiprocessors or compute units.
  std::optional<double> clock_ghz;
  std::optional<double> memory_bytes;
  std::optional<double> shared_memory_gb_per_s;
  Peaks peaks;
};

}  // namespace fleetprof

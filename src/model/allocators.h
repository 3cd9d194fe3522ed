// What a host's allocators recorded each time they gave out or took back a block.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/spill.h"
#include "model/intervals.h"
#include "model/trace.h"

namespace fleetprof {

enum class MemoryKind : uint8_t {
  kParameters,
  kOptimizerState,
  kGradients,
  kActivations,  // Made in the forward pass.
  kTemporaries,
  kInputs,  // A program's other arguments.
  kOutputs,
  kConstants,
  kPadding,
  kReserved,
  kOlder,  // It was allocated before the capture, so nothing tells.
  kUnknown,
};

// "parameters", "optimizer state" and so on, as in tables.
std::string_view NameOf(MemoryKind kind);

// What a block is for. Each part is empty where the allocator does not tell.
struct BlockPurpose {
  std::string op;
  std::string region;
  std::string element_type;
  std::string shape;
  std::string layer;
  MemoryKind kind = MemoryKind::kUnknown;

  auto operator<=>(const BlockPurpose&) const = default;
};

// Byte counts lie from 0 to 2^60, so a few can be added. Any other is absent.
struct MemorySample {
  Picos time = 0;
  uint32_t plane = 0;
  bool is_allocation = false;

  // The block. A release takes what it lacks from its allocation, and always its purpose.
  uint32_t purpose = 0;  // An index into the allocator's `purposes`.
  std::optional<uint64_t> address;
  std::optional<int64_t> block_bytes;
  std::optional<int64_t> requested_bytes;

  // The allocator, after the event.
  std::optional<int64_t> heap_bytes;
  std::optional<int64_t> reserved_bytes;
  std::optional<int64_t> free_bytes;
  std::optional<int64_t> lifetime_peak_bytes;
  std::optional<double> fragmentation;

  std::optional<int64_t> UsedBytes() const;
  std::optional<int64_t> CapacityBytes() const;
};

// Nothing for a number that no memory has, so that sums of a few cannot overflow.
inline std::optional<int64_t> AsByteCount(std::optional<int64_t> bytes) {
  return bytes >= 0 && bytes <= int64_t{1} << 60 ? bytes : std::nullopt;
}

// Puts them in order of time, and completes each release from its allocation.
void SortAndMatchReleases(SpillVector<MemorySample>& samples);

struct Allocator {
  std::string name;
  SpillVector<MemorySample> samples;  // In order of time; never empty.
  std::vector<BlockPurpose> purposes;
  bool is_on_host = false;
};

// The little that a report says about a host's memory.
struct MemoryOutline {
  struct Peak {
    std::string allocator;
    int64_t bytes = 0;
    std::optional<int64_t> capacity_bytes;
  };

  struct Failure {
    Interval at{};
    std::string allocator;
    std::optional<int64_t> bytes;
    std::optional<int64_t> used_bytes;
    std::string op;  // Empty if it is not known, as is the source.
    std::string source;
  };

  // The highest of the accelerators' allocators, or of the host's where ops run on the CPU.
  std::optional<Peak> peak;
  std::optional<Failure> first_failure;
  uint64_t failures = 0;
};

}  // namespace fleetprof

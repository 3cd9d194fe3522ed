// The one identity of an op.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace fleetprof {

// Events with an equal one are the same op, on any device or host and in every view. Text that is
// not known is empty.
struct Op {
  // The host runs a framework's own ops. A CPU that runs compiled programs counts as a device.
  enum class Place : uint8_t { kDevice, kSparseCore, kHost };

  Place place = Place::kDevice;
  std::string name;
  std::optional<uint64_t> program_id;
  std::string program;
  // What else tells it from its namesakes: the op that started a SparseCore's op, or the framework
  // op that launched a kernel outside any program.
  std::string scope;
  // And for a framework that runs one op on many inputs: their shapes, and the line that calls it.
  std::string signature;

  auto operator<=>(const Op&) const = default;
};

// An index into a host's ops.
using OpId = uint32_t;
inline constexpr OpId kNoOp = UINT32_MAX;

}  // namespace fleetprof

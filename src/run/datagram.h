// The messages between Kineto, PyTorch's profiler, and the daemon that it asks for work. Each is a
// 64-bit size, a type padded to 32 bytes, and that many bytes more, in this machine's byte order.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace fleetprof::run {

struct KinetoMessage {
  enum class Type {
    kPoll,        // Every second: is there a trace to take?
    kGpuContext,  // Once for each GPU that the process uses.
  };

  Type type;
  bool is_free = false;  // Of a poll: its profiler is not running.
  // Of a poll: its own id and then its ancestors', as the process sees them. At least one.
  std::vector<int32_t> pids;
};

// INVALID_ARGUMENT for anything but one whole message of those two types.
absl::StatusOr<KinetoMessage> ParseDatagram(std::string_view datagram);

// `settings` are KEY=VALUE lines, or empty if there is nothing to do.
std::string PollReply(std::string_view settings);
std::string GpuContextReply();

}  // namespace fleetprof::run

// The ProfileResponse that `fleetprof run` sends.
#pragma once

#include <chrono>
#include <cstdint>
#include <vector>

#include "run/recording.h"
#include "tracer/rpc_server.h"

namespace fleetprof::run {

// What gRPC can carry, less room for the report.
inline constexpr uint64_t kMostTraceBytes = INT32_MAX - (4 << 20);

// The traces are not copied. Those that do not fit in `room` are left out, and the report says so.
tracer::ServerCall::Parts EncodeReply(std::vector<RecordedRank> ranks, Clock::time_point start,
                                      Clock::time_point stop, std::chrono::milliseconds notice,
                                      uint64_t room = kMostTraceBytes);

}  // namespace fleetprof::run

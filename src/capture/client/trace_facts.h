// What a profiler says about its own run in an XSpace, found without reading any event.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/status.h"

namespace fleetprof {

// By the host's clock.
struct RecordedWindow {
  std::chrono::system_clock::time_point start;
  std::chrono::system_clock::time_point stop;
};

// From Unix times that a server states. Nothing if no clock could have given them.
std::optional<RecordedWindow> WindowBetween(uint64_t start_ns, uint64_t stop_ns);

struct TraceFacts {
  std::optional<RecordedWindow> window;
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
};

// Fills all of `out` from `offset`.
using ReadBytes = std::function<absl::Status(uint64_t offset, std::span<char> out)>;

// Makes one small read for each plane of an XSpace of `size` bytes. At damage or a failed read, it
// returns what it has found so far.
TraceFacts ReadTraceFacts(uint64_t size, const ReadBytes& read);

}  // namespace fleetprof

// The options that a capture was started with, as newer profilers record them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace fleetprof {

struct RecordedOptions {
  uint64_t host_tracer_level = 0;
  uint64_t device_tracer_level = 0;
  uint64_t python_tracer_level = 0;
  std::map<std::string, std::string> others;  // Those that are set, the advanced ones included.
};

// Of a serialised ProfileOptions; absent if it is damaged.
std::optional<RecordedOptions> ParseProfileOptions(std::string_view bytes);

}  // namespace fleetprof

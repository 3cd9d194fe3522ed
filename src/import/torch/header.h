// What a Kineto file says outside its events.
#pragma once

#include <optional>
#include <string>
#include <vector>
#include "model/peaks.h"

namespace fleetprof::torch {

struct GroupConfig {
  std::string name;
  std::string description;
  std::string backends;
  std::vector<int64_t> ranks;  // Empty if the file cut the list short.
};

struct Header {
  std::vector<GroupConfig> groups;                    // Those that this rank is in.
  std::vector<std::pair<int64_t, DeviceModel>> gpus;  // By id. Every visible one, used or not.
  bool stopped_early = false;                         // CUPTI ran out of buffers.

  // ROCm numbers a GPU in its events otherwise than here, so any will do if all are alike.
  DeviceModel ModelOf(int64_t gpu) const;
};

// `text` is a TraceEnd's header.
Header ReadHeader(std::string_view text);

// The numbers in a list such as "[0, 1, 2]"; none if it is cut short with "...".
std::vector<int64_t> RanksIn(std::string_view list);

}  // namespace fleetprof::torch

// The host ops that read, prepare and hand over input.
#pragma once

#include <map>
#include <string>

#include "model/host_slice.h"

namespace fleetprof {

struct InputOp {
  std::string name;
  std::string_view category;  // Its text is static.

  auto operator<=>(const InputOp&) const = default;
};

struct InputOpTimes {
  uint64_t count = 0;
  double total = 0;
  double self = 0;

  void Add(const InputOpTimes& other) {
    count += other.count;
    total += other.total;
    self += other.self;
  }
};

using InputOps = std::map<InputOp, InputOpTimes>;

absl::StatusOr<InputOps> MapInputOps(const HostSlice& host);

}  // namespace fleetprof

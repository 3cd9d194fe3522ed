// A host's input pipelines as trees of stages, and which stage the job waits for.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/host_slice.h"

namespace fleetprof {

struct Stage {
  std::optional<size_t> parent;  // The stage that it feeds, which comes earlier in the list.
  size_t depth = 0;
  std::string kind;
  std::string label;
  bool is_async = false;
  uint64_t calls = 0;
  double total = 0;
  double self = 0;
  // The part of the consumer's wait that is this stage's doing, and the whole of that wait.
  Picos blocked = 0;
  Picos pipeline_wait = 0;
  bool is_bottleneck = false;
};

// Each stage is followed by those that feed it. The pipeline that is waited for most comes first.
absl::StatusOr<std::vector<Stage>> MapStages(const HostSlice& host);

}  // namespace fleetprof

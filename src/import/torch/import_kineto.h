// From torch.profiler's JSON to the model of its process.
#pragma once

#include "import/chrome/trace_text.h"
#include "model/host_model.h"

namespace fleetprof::torch {

// `text` must be of `file`. Of a merged file it takes the events of `only_rank`.
absl::StatusOr<HostModel> ImportKineto(std::shared_ptr<const FileReader> file, TraceText& text,
                                       std::optional<int64_t> only_rank);

}  // namespace fleetprof::torch

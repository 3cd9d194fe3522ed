// Reads torch.profiler's JSON into tracks.
#pragma once

#include <map>
#include <optional>
#include "import/chrome/trace_text.h"
#include "import/torch/event_kinds.h"
#include "import/torch/header.h"
#include "model/trace.h"

namespace fleetprof::torch {

// The threads of the process are the first plane, and each GPU with events is another.
inline constexpr uint32_t kHostPlane = 0;

// The most that each allocator had given out. The CPU's has no number.
using PeaksByGpu = std::map<std::optional<int64_t>, int64_t>;

// From an allocator's "Device Type" and "Device Id". Nothing for the CPU.
inline std::optional<int64_t> GpuOf(std::optional<int64_t> type, std::optional<int64_t> id) {
  return type.value_or(0) == 0 ? std::nullopt : std::optional(id.value_or(0));
}

struct KinetoFile {
  // Its planes have no types yet: the tracks' `type` columns are indexes into `kinds`, and their
  // `correlation_id` columns hold each event's number.
  Trace trace;
  std::vector<EventKind> kinds;
  Header header;
  std::vector<int64_t> gpus;  // Their numbers, beside the planes.
  PeaksByGpu peak_bytes;
  bool is_partial = false;
  std::optional<Picos> window_end;  // When the profiler stopped recording.
};

// Reads on all cores. `text` must be of `file`, which the trace keeps open for its details. Of a
// merged file it takes the events of `only_rank`.
absl::StatusOr<KinetoFile> ReadKineto(std::shared_ptr<const FileReader> file, TraceText& text,
                                      std::optional<int64_t> only_rank);

}  // namespace fleetprof::torch

// The second pass over an XSpace file: one chunk of events, straight into a track's columns.
#pragma once

#include <vector>

#include "import/xplane/xspace_types.h"
#include "model/intervals.h"

namespace fleetprof::xspace {

struct ChunkTask {
  Chunk chunk;
  TypeTable* types;
  Track* track;
  size_t first_event;  // The track's row for the chunk's first event.
  Picos line_start;
};

// What a chunk holds besides its rows.
struct ChunkResult {
  std::vector<StepMarker> step_markers;
  std::vector<RunPart> run_parts;
  std::vector<AggregatedEvent> aggregated;
  std::vector<uint32_t> aggregated_rows;  // They hold nothing, and must be removed.
  std::vector<uint64_t> stat_ids;         // Of all the stats that its events have.
  uint64_t clamped_times = 0;
  bool sorted = true;
  Picos begin = kMaxPicos;
  Picos end = -kMaxPicos;
  Interval own_extent{kAllTime.end, kAllTime.begin};  // As Track's, and reversed until it is set.
};

// Tasks with different rows may run at once.
absl::StatusOr<ChunkResult> DecodeChunk(const FileReader& file, const ChunkTask& task);

// The order of a track's rows.
inline bool Precedes(const Track& track, size_t a, size_t b) {
  return track.start[a] != track.start[b] ? track.start[a] < track.start[b]
                                          : track.duration[a] > track.duration[b];
}

}  // namespace fleetprof::xspace

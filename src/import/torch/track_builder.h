// Sorts a track's events, which a file holds in no order.
#pragma once

#include <span>
#include <vector>
#include "import/chrome/event_details.h"
#include "model/trace.h"

namespace fleetprof::torch {

struct RawEvent {
  int64_t start_ns;
  int64_t duration_ns;
  TextPlace place;
  uint32_t kind;  // Among those of the worker that read it.
  uint32_t number;
};

// The events that one worker has read for one track, in sorted chunks.
class EventChunks {
 public:
  void Add(const RawEvent& event) {
    if (chunks_.empty() || chunks_.back().size() == kChunkSize) BeginChunk();
    chunks_.back().push_back(event);
  }

  std::vector<SpillVector<RawEvent>> Take() &&;

 private:
  static constexpr size_t kChunkSize = 32 << 10;

  void BeginChunk();

  std::vector<SpillVector<RawEvent>> chunks_;
};

struct SortedChunk {
  SpillVector<RawEvent> events;
  std::span<const uint32_t> kinds;  // The file's number for each of the worker's.
};

// Fills the track's columns, with kinds as its types and numbers as its correlation ids. Each chunk
// is freed once it is used up, so the events are not held twice. An event from before `origin_ns`
// has no time, and is put there with no length.
Column<TextPlace> MergeChunks(std::vector<SortedChunk> chunks, int64_t origin_ns, Track& track);

}  // namespace fleetprof::torch

// Flattens one thread's nested spans into what it does at each instant.
#pragma once

#include <vector>
#include "analysis/host/graph/grain.h"
#include "analysis/host/graph/uses.h"
#include "model/tracks.h"

namespace fleetprof {

struct Piece {
  enum class Mode : uint8_t {
    kWork,
    // The thread is blocked.
    kRead,       // In a call that is known to wait for the devices.
    kOnDevice,   // It is inferred to wait for them, or runs their ops itself.
    kOnQueue,    // For an item.
    kQueueFull,  // For room to put one.
  };

  Interval span;
  uint32_t use;
  Mode mode = Mode::kWork;
  // Not 0 if no event begins or ends in it, so that it may be a wait. Equal for the silences at one
  // place in the code.
  uint32_t site = 0;

  bool WaitsForDevice() const { return mode == Mode::kRead || mode == Mode::kOnDevice; }
};

// In order, and without overlap.
using Pieces = SpillVector<Piece>;

// Those that overlap the span.
std::span<const Piece> PiecesIn(const Pieces& pieces, Interval span);

inline Interval Overlap(Interval a, Interval b) {
  return {std::max(a.begin, b.begin), std::min(a.end, b.end)};
}

// The importer's meanings, each asked for once.
class Meanings {
 public:
  explicit Meanings(const HostModel& model) : model_(model), known_(model.trace.planes.size()) {}

  // Indexed by the track's types.
  std::span<const SpanMeaning> On(const LabelledTrack& thread);

 private:
  const HostModel& model_;
  std::vector<std::vector<SpanMeaning>> known_;
};

// What the thread does at each instant of `extent`.
Pieces ReadThread(const LabelledTrack& thread, Interval extent, Grain grain, Meanings& meanings,
                  UseTable& uses);

// Each run of Python's collector that callbacks on the thread bracket.
std::vector<Interval> FindCollections(const LabelledTrack& thread, Meanings& meanings);

}  // namespace fleetprof

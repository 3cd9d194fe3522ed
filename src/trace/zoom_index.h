// Draws a track at any resolution, in time that follows the pixels and not the events.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trace/trace.h"

namespace fleetprof {

// A run of pixels, and the event that stands for it.
struct Slice {
  uint32_t x;
  uint32_t width;
  uint32_t event;  // The longest of those that start in pixel x.
  uint32_t count;

  bool operator==(const Slice&) const = default;
};

// Spreads a track's events over lanes in which none overlap: children under parents, and
// asynchronous events wherever there is room. Costs under 5 bytes an event. The track must outlive
// it. Times are picoseconds of the trace, as doubles because a pixel can be a fraction of one.
class ZoomIndex {
 public:
  explicit ZoomIndex(const Track& track);

  size_t lane_count() const { return lanes_.size(); }

  // The lane's events between `begin` and `end`, on `width` pixels. Slices do not overlap, and
  // every event in the range is counted in exactly one.
  std::vector<Slice> Draw(size_t lane, double begin, double end, uint32_t width) const;

  // The event that Draw shows for the range: the longest that starts in it, else one that enters
  // it.
  std::optional<uint32_t> Pick(size_t lane, double begin, double end) const;

 private:
  // Level 0 holds the lane's events in order. Each entry of a higher level is the longest of
  // kFanOut entries below it.
  using Lane = std::vector<std::vector<uint32_t>>;

  size_t FirstStartingFrom(const Lane& lane, size_t from, double time) const;
  size_t FirstReaching(const Lane& lane, double time) const;
  uint32_t LongestOf(const Lane& lane, size_t first, size_t last) const;
  uint32_t Longer(uint32_t a, uint32_t b) const;

  const Track* track_;
  std::vector<Lane> lanes_;
};

}  // namespace fleetprof

// Draws a track at any resolution, in time that follows the pixels and not the events.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "model/trace.h"

namespace fleetprof {

// One event that is wider than a pixel, or all the events of one pixel.
struct Slice {
  uint32_t x;
  uint32_t width;
  // Its events, as positions in the lane.
  uint32_t first;
  uint32_t count;
  // Of the longest of them.
  uint32_t type;
  Picos duration;

  bool operator==(const Slice&) const = default;
};

// Consecutive events of a lane that lie within a 4,096th of their track's time, or one event.
struct Cluster {
  Picos begin;
  Picos end;
  // Of the longest of them.
  Picos duration;
  uint32_t type;
  uint32_t count;

  bool operator==(const Cluster&) const = default;
};

// Whether the outlines of a track that lasts from `first_start` to `last_end` are enough for a
// picture: it shows all of the track, and no cluster of several events is wider than a pixel.
bool OutlineSuffices(Picos first_start, Picos last_end, double begin, double end, uint32_t width);
// For such a picture, with the promises of ZoomIndex::Draw.
std::vector<Slice> DrawOutline(std::span<const Cluster> lane, double begin, double end,
                               uint32_t width);

// A track's lanes, each with a tree over its events. Costs under 7 bytes an event, and is made on
// all cores. The track must outlive it. Times are picoseconds of the trace, as doubles because a
// pixel can be a fraction of one.
class ZoomIndex {
 public:
  struct Place {
    uint32_t lane;
    uint32_t position;
  };

  explicit ZoomIndex(const Track& track);

  // Both are 0 with no events.
  Picos first_start() const { return first_start_; }
  Picos last_end() const { return last_end_; }

  size_t lane_count() const { return lanes_.size(); }
  // In order of time.
  std::span<const uint32_t> EventsOf(size_t lane) const { return lanes_[lane].events; }
  Place PlaceOf(uint32_t event) const;

  // Positions in the lane: of the first event that starts at `time` or later, and of the first
  // that does so or is still running then.
  size_t FirstStartingFrom(size_t lane, double time) const;
  size_t FirstReaching(size_t lane, double time) const;

  // The lane's events between `begin` and `end`, on `width` pixels. Slices do not overlap, and
  // every event in the range is counted in exactly one, at most a pixel from where it starts.
  std::vector<Slice> Draw(size_t lane, double begin, double end, uint32_t width) const;

  // All the lane's events, in at most about 8,192 clusters.
  std::vector<Cluster> Outline(size_t lane) const;

  // The longest event that starts in the range, else one that enters it.
  std::optional<uint32_t> Pick(size_t lane, double begin, double end) const;

 private:
  // Consecutive events of a lane. It holds all that drawing needs, so that a picture reads memory
  // in order and never visits the events of a block that fits a pixel.
  struct Block {
    Picos begin;
    Picos end;
    // Of the longest event; the earlier wins a tie.
    Picos duration;
    uint32_t event;
    uint32_t type;

    void Append(const Block& later);
    Cluster AsCluster(uint32_t count) const { return {begin, end, duration, type, count}; }
  };
  struct Lane {
    std::span<const uint32_t> events;
    // Level 0 sums up the events, and each further level the one below. Short lanes have none.
    std::vector<Column<Block>> levels;
  };
  class Drawing;

  Block BlockOf(uint32_t event) const;
  void SumUp(Lane& lane) const;
  // Joins the event at `first` with those after it that come before `last` and end before `limit`,
  // and moves `first` past them.
  Block Join(const Lane& lane, size_t& first, size_t last, Picos limit) const;

  const Track* track_;
  Column<uint32_t> events_;  // The lanes point into it.
  std::vector<Lane> lanes_;
  Picos first_start_ = 0;
  Picos last_end_ = 0;
};

}  // namespace fleetprof

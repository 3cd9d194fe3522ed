// The events of a whole session whose names match a text.
#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "base/spill.h"
#include "timeline/index.h"

namespace fleetprof {

// Which events of a lane match, by their positions. It holds 1.5 bits an event.
class LaneMatches {
 public:
  template <typename Predicate>
  LaneMatches(std::span<const uint32_t> events, const Predicate& matches);

  uint32_t count() const { return before_.back(); }
  uint32_t CountBefore(size_t position) const;
  uint32_t CountIn(const Slice& slice) const {
    return CountBefore(slice.first + slice.count) - CountBefore(slice.first);
  }
  // Of the match with `number` others before it.
  size_t PositionOf(uint32_t number) const;

 private:
  SpillVector<uint64_t> bits_;
  SpillVector<uint32_t> before_;  // The matches before each word, and after the last.
};

// Matches are in order of their starts, then of their tracks. Immutable.
class Matches {
 public:
  // Where a search stands: just before this event.
  struct Cursor {
    double start_ns;
    uint32_t track = 0;
    uint32_t event = 0;

    static Cursor Before(TimelineEvent at);
    static Cursor After(TimelineEvent at);
    auto operator<=>(const Cursor&) const = default;
  };

  // `text` is part of a name in any case, or in double quotes a whole name. If no stored event
  // matches, the calls of a collective of that name do, or else the spans of derived rows.
  // Throws ReadFailure if the scope asks what only a profile tells, and that cannot be read.
  Matches(const TimelineIndex& index, std::string_view text, const SearchScope& scope = {});

  uint64_t count() const { return count_; }
  uint64_t CountBefore(Cursor cursor) const;
  // Null if the lane has no match.
  const LaneMatches* In(const TimelineTrack& track, size_t lane) const;

  // Both wrap around. With a `host` that has a match, the next is one of that host.
  std::optional<TimelineEvent> Next(Cursor cursor, std::optional<size_t> host = {}) const;
  std::optional<TimelineEvent> Previous(Cursor cursor) const;

  // How many start in each of `bins` equal parts of the time from 0.
  std::vector<uint64_t> Histogram(double duration_ns, uint32_t bins) const;

 private:
  struct Lane {
    const TimelineTrack* track;
    size_t lane;
    LaneMatches matches;

    uint32_t CountBefore(Cursor cursor) const;
    TimelineEvent At(uint32_t number) const;
  };
  class Pattern;

  void Add(const TimelineIndex& index, std::vector<const TimelineTrack*> tracks,
           const Pattern& pattern, const SearchScope& scope);
  void AddDerived(const TimelineIndex& index, const Pattern& pattern, const SearchScope& scope);
  void KeepOnlyBest(const SearchScope& scope);

  std::vector<Lane> lanes_;  // By track id and lane.
  uint64_t count_ = 0;
};

}  // namespace fleetprof

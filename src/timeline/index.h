// All that the timeline's routes look things up in. What needs the files again is made when it is
// first asked for, and then kept.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "timeline/search_scope.h"
#include "timeline/track.h"

namespace fleetprof {

class Links;
class Matches;
struct ProcessGroup;

// The rows of one host that wait until someone looks at it.
struct DerivedTracks {
  std::shared_ptr<const RowSet> set;  // The rest points into it.
  std::vector<std::unique_ptr<const TimelineTrack>> tracks;
  std::vector<TimelineCounter> counters;
};

// Thread-safe.
class TimelineIndex {
 public:
  // It keeps references to the elements of the timeline's lists.
  explicit TimelineIndex(const Timeline& timeline);
  ~TimelineIndex();

  size_t host_count() const { return hosts_.size(); }
  // Steps, and the stored tracks that have events, in the order of display. Their ids count from 0.
  std::span<const std::unique_ptr<const TimelineTrack>> tracks() const { return tracks_; }
  std::span<const std::unique_ptr<const TimelineTrack>> TracksOf(size_t host) const;
  TimelineEvent EventOf(size_t host, EventRef event) const;

  // Both are null if the id names no such row.
  const TimelineTrack* FindTrack(uint32_t id) const;
  const TimelineCounter* FindCounter(uint32_t id) const;

  const DerivedTracks& DerivedOf(size_t host) const;
  // Whether that needs no reading of the host's profile.
  bool HasStoredDerived(size_t host) const;
  const absl::StatusOr<OpOrigins>& OriginsOf(size_t host) const;
  const absl::StatusOr<Links>& LinksOf(size_t host) const;
  std::span<const ProcessGroup> Groups() const;

  // The latest few are kept.
  std::shared_ptr<const Matches> Search(const std::string& text,
                                        const SearchScope& scope = {}) const;

 private:
  struct Host;
  struct Shared;

  const std::shared_ptr<const RowSet>& StoredDerivedOf(size_t host) const;
  RowSet MakeDerived(size_t host) const;
  DerivedTracks Derive(size_t host) const;

  std::vector<std::unique_ptr<Host>> hosts_;
  std::vector<std::unique_ptr<const TimelineTrack>> tracks_;
  std::unique_ptr<Shared> shared_;
};

}  // namespace fleetprof

// A session's events, indexed for zooming and placed on one clock. A host that comes from the cache
// or an index is read as it is looked at, so any use of its events may throw ReadFailure.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "analysis/clock.h"
#include "analysis/labels.h"
#include "catalog/load.h"
#include "catalog/timeline/lazy.h"

namespace fleetprof {

class Errands;
class TimelineIndex;
struct RowSet;

// A profile was needed again, and is gone, changed or out of reach.
struct ReadFailure : std::runtime_error {
  explicit ReadFailure(absl::Status cause)
      : std::runtime_error(MessageOf(cause)), status(std::move(cause)) {}

  absl::Status status;
};

// What it refers to belongs to the timeline.
struct TimelineHost {
  std::string name;
  const HostClock& clock;
  const HostSummary& summary;
  HostFile file;
  bool is_lasting;  // What is derived from it may be stored.
  std::shared_ptr<const RowSet> tracks;
  Lazy<std::shared_ptr<const LabelledTrace>> read;

  // Its profile, for arguments and all that follows from them. The first call may read it.
  const std::shared_ptr<const LabelledTrace>& whole() const;
  const Trace& trace() const { return whole()->trace; }
  const Labels& labels() const { return whole()->labels; }
};

// Any thread may use it.
struct Timeline {
  // Every event starts and ends before this.
  double duration_ns = 0;
  std::vector<std::unique_ptr<TimelineHost>> hosts;
  std::vector<Problem> problems;

  // Beside the hosts.
  std::vector<HostSummary> summaries;
  std::vector<HostClock> clocks;

  std::shared_ptr<const TimelineIndex> index;

  // Reads the profiles that have not been read, several at once.
  void ReadWhole() const;
  // Once all of it has been looked at.
  size_t MemoryBytes() const;
};

// Hosts that it decodes stay in memory as far as a fifth of the limit allows, and `errands`, which
// must outlive the timeline, then store them. The others go to the disk cache at once.
Timeline MakeTimeline(const Session& session, Errands* errands = nullptr);

// For queries: every host's profile, with no tracks and no index.
Timeline MakeBareTimeline(const Session& session);

}  // namespace fleetprof

// A session's events, indexed for zooming and placed on one clock. A host that comes from the cache
// or an index is read as it is looked at, so any use of its events may throw ReadFailure.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "analysis/host/host_summary.h"
#include "analysis/job/clock.h"
#include "base/lazy.h"
#include "base/problem.h"
#include "model/host_model.h"
#include "model/host_slice.h"

namespace fleetprof {

class TimelineIndex;
struct RowSet;

// A profile was needed again, and is gone, changed or out of reach.
struct ReadFailure : std::runtime_error {
  explicit ReadFailure(absl::Status cause)
      : std::runtime_error(MessageOf(cause)), status(std::move(cause)) {}

  absl::Status status;
};

// How the timeline reaches a host's profile, and what is stored about it. Any thread may call
// these.
struct HostSource {
  std::string location;           // Of the profile, for messages.
  bool has_remote_index = false;  // Stored rows may come from a bucket, where each read is slow.
  // Fails if the profile is no longer the one that the timeline was made from.
  std::function<absl::StatusOr<std::shared_ptr<const HostModel>>()> read_profile;
  // Null if none are stored.
  std::function<std::shared_ptr<const RowSet>()> find_derived_rows;
  std::function<void(std::shared_ptr<const RowSet>)> keep_derived_rows;
};

// Its clock and its summary belong to the timeline.
struct TimelineHost {
  std::string name;
  const HostClock& clock;
  const HostSummary& summary;
  HostSource source;
  std::shared_ptr<const RowSet> tracks;
  Lazy<std::shared_ptr<const HostModel>> profile;

  // Its profile, for arguments and all that follows from them. The first call may read it.
  const std::shared_ptr<const HostModel>& whole() const;
  const Trace& trace() const { return whole()->trace; }
};

// Any thread may use it.
struct Timeline {
  // The columns, the zoom index, and a share of what is derived.
  static constexpr size_t kBytesPerEvent = 32;

  // Every event starts and ends before this.
  double duration_ns = 0;
  std::vector<std::unique_ptr<TimelineHost>> hosts;
  std::vector<Problem> problems;

  // Beside the hosts.
  std::vector<HostSummary> summaries;
  std::vector<HostClock> clocks;

  std::shared_ptr<ProgramLibrary> programs;
  std::shared_ptr<const TimelineIndex> index;

  // Reads the profiles that have not been read, several at once.
  void ReadWhole() const;
  // Once all of it has been looked at.
  size_t MemoryBytes() const;
};

}  // namespace fleetprof

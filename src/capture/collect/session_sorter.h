// With --session-id NAME, a worker's first capture goes to NAME, its second to NAME_2, and so on.
// In one folder they would pass for several hosts.
#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "import/xplane/capture_window.h"

namespace fleetprof {

// What a worker's traces share from capture to capture: the file's name, less any time in it.
std::string_view WorkerOf(const Location& trace);

// When a trace's capture began, or else 0. Of a JSON trace it reads only the head.
int64_t StartToSortBy(std::shared_ptr<const FileReader> trace);

// Thread-safe. Traces of one worker must be placed one at a time, the earliest first.
class SessionSorter {
 public:
  explicit SessionSorter(Location first_folder) : first_folder_(std::move(first_folder)) {}

  // The folder whose traces were captured with this one; failing that, the first that has no other
  // capture of its host. It goes by this process's traces, and by those at the destination if they
  // may be read.
  absl::StatusOr<Location> Place(std::shared_ptr<const FileReader> trace);

  // Where the trace that was last placed from `source_folder` went, and so where the other files of
  // that folder go.
  Location FolderFor(const Location& source_folder) const;
  bool HasPlacedFrom(const Location& source_folder) const;

 private:
  struct Placed {
    Location source;
    std::optional<CaptureWindow> window;
    int number;
  };
  enum class Fit { kEmpty, kSameCapture, kOtherHosts, kOtherCaptureOfHost };

  Location Folder(int number) const;
  Fit FitWithOwnTraces(const Placed& trace) const;
  absl::StatusOr<Fit> FitWithStoredTraces(const Placed& trace) const;

  const Location first_folder_;
  mutable std::mutex mutex_;
  std::vector<Placed> placed_;
};

}  // namespace fleetprof

// Workers often name their own folders, seconds apart. Sibling folders of one run whose capture
// windows overlap and whose hosts differ are one session.
#pragma once

#include <chrono>
#include <functional>
#include <map>
#include <mutex>

#include "catalog/discovery.h"
#include "formats/capture_window.h"

namespace fleetprof {

// Remembers each window that it has read, for that version of its file. Thread-safe.
class FolderMerger {
 public:
  // Reads the windows that Merge needs and does not know yet, for as long as `wanted` says so.
  // Folders that could not merge whatever their windows are cost nothing. Returns whether it read.
  bool ReadWindows(const Listing& folders, const std::function<bool()>& wanted = {});

  // `folders` is what Arrange made of a search of `root`. It reads nothing: a folder whose window
  // is not known stays on its own. Siblings of `root` that did not merge with it are left out.
  Listing Merge(const Location& root, Listing folders) const;

  // Forgets the windows of deleted files once they outnumber those in `folders`, a whole listing.
  void ForgetWhatIsNotIn(const Listing& folders);

 private:
  struct Known {
    std::string version;
    absl::StatusOr<std::optional<CaptureWindow>> window;
    std::chrono::steady_clock::time_point read_at;
  };

  std::optional<Known> Find(const FileInfo& file) const;
  bool ReadWindowOf(const Session& folder);
  std::optional<CaptureWindow> WindowOf(const Session& folder,
                                        std::vector<Problem>& problems) const;

  mutable std::mutex mutex_;
  std::map<Location, Known> known_;
};

}  // namespace fleetprof

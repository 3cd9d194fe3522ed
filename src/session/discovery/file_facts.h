// What a listing must look inside files for: when each was captured, which are copies, and which
// JSON files are traces.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <optional>

#include "import/files/json_contents.h"
#include "session/discovery/listing.h"

namespace fleetprof {

// Remembers each answer for those versions of the files. Thread-safe.
class FileFacts {
 public:
  // Whether a question that has no remembered answer may read files.
  enum class Reading { kAllowed, kForbidden };

  // As ReadProfileWindow, and likewise for a trace. A folder's files were captured together, so the
  // first with a window speaks for all. UNKNOWN if that is not known without reading.
  absl::StatusOr<std::optional<CaptureWindow>> WindowOf(const ListedSession& folder,
                                                        Reading reading);
  absl::StatusOr<std::optional<CaptureWindow>> WindowOf(const FileInfo& file, Reading reading);

  // As ReadJsonContents. Without reading it gives what it knows of an older version of the file, so
  // that one which is growing does not come and go.
  absl::StatusOr<JsonContents> ContentsOf(const FileInfo& file, OutlineDepth depth,
                                          Reading reading);

  // False where that cannot be told.
  bool HaveEqualBytes(const FileInfo& a, const FileInfo& b, Reading reading);

  // Grows whenever something is learned.
  size_t reads() const;

  // Forgets deleted files once they outnumber `files`, which is all that a search found.
  void ForgetWhatIsNotIn(std::span<const FileInfo> files);

 private:
  template <typename Answer>
  struct Known {
    std::string version;
    absl::StatusOr<Answer> answer;
    std::chrono::steady_clock::time_point read_at;
  };

  template <typename Key, typename Answer, typename Read>
  absl::StatusOr<Answer> Recall(std::map<Key, Known<Answer>>& known, const Key& key,
                                const std::string& version, Reading reading, const Read& read);

  absl::StatusOr<std::optional<CaptureWindow>> WindowOfTrace(const FileInfo& file, Reading reading);

  mutable std::mutex mutex_;
  std::map<Location, Known<std::optional<CaptureWindow>>> windows_;
  std::map<std::pair<Location, Location>, Known<bool>> equalities_;
  std::map<Location, Known<JsonContents>> heads_;
  std::map<Location, Known<JsonContents>> wholes_;
  size_t reads_ = 0;
};

}  // namespace fleetprof

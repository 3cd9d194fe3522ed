// A watch's line for every window, and what its next run needs to carry on. docs/watch.md has the
// format. A bucket cannot append, so the lines lie in short files, of which the newest is replaced
// whole: a watcher that is killed at any point leaves the history as it was after some window.
#pragma once

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <vector>

#include "base/problem.h"
#include "session/json.h"
#include "store/store.h"

namespace fleetprof::watch {

inline constexpr int kFormatVersion = 1;

// Holds a folder for each watch of the log directory.
inline Location WatchesIn(const Location& log_directory) {
  return log_directory.Child("fleetprof-watch");
}

// The first line of each file of a watch's folder.
Json FormatHeader();

// The lines of such a file. FAILED_PRECONDITION for a later version, and DATA_LOSS for damage.
absl::StatusOr<std::vector<Json>> ReadLines(const Location& file);
absl::Status WriteLines(const Location& file, const Json& header, std::string_view lines = {});

// The files under a folder that need not exist.
absl::StatusOr<std::vector<FileInfo>> FilesUnder(const Location& folder, const Suffixes& suffixes);

// The writer. The one that opened the folder last has it, so a restart never waits for a lock.
class History {
 public:
  static absl::StatusOr<History> Open(const Location& folder);

  // What came with the last line that was added; an empty object at first.
  const Json& state() const { return state_; }

  // ABORTED once another watcher has opened the folder. After any other error the line is written
  // with the next.
  absl::Status Append(const Json& line, Json state);

  // Removes the oldest files until the rest fit. The newest stays.
  absl::Status Trim(uint64_t most_bytes);
  uint64_t bytes() const;

 private:
  explicit History(Location folder) : folder_(std::move(folder)) {}
  absl::Status CheckOwner() const;
  absl::Status Write();

  Location folder_;
  std::string owner_;
  Json state_ = Json::object();
  std::map<uint64_t, uint64_t> sizes_;  // Of the files that are written, by their numbers.
  uint64_t number_ = 1;                 // Of the file that `lines_` go to.
  std::string lines_;
  size_t written_bytes_ = 0;  // Of `lines_`.
  std::string version_;       // Of the newest file, as this wrote it.
};

struct ListedWatch {
  Location folder;
  int64_t modified_unix_ns = 0;
  std::vector<FileInfo> files;  // Oldest first.
};

absl::StatusOr<std::vector<ListedWatch>> ListWatches(const Location& log_directory);

struct Windows {
  std::vector<Json> lines;  // Oldest first.
  size_t count = 0;         // Before they were thinned.
  std::vector<Problem> problems;
};

// Those of the last `hours` up to the newest. Above `most`, it keeps the slowest of each stretch,
// the newest, and all that have an alert or a recovery.
Windows ReadWindows(const ListedWatch& watch, std::optional<double> hours, size_t most);

}  // namespace fleetprof::watch

// Finds the files to ship and takes hold of them, without ever waiting for an upload.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "base/problem.h"
#include "base/unique_fd.h"
#include "capture/collect/held_file.h"

namespace fleetprof {

// The kernel announces new files at once. A periodic search finds changed ones, and whatever is not
// announced, as on a network file system. For use by one thread.
class SourceWatcher {
 public:
  // `root` is a local folder or file, and need not exist yet. The folder `excluded` is not entered.
  SourceWatcher(Location root, Location excluded);

  // Keeps looking, on a thread of its own, until Finish.
  void Follow();

  // Searches one last time. Returns what could not be read, or was deleted before it could be held.
  std::vector<Problem> Finish();

  // The files that have appeared or changed since the last call.
  std::vector<HeldFile> TakeFiles();

 private:
  void Run(const std::stop_token& stop);
  void ReadAnnouncements();
  void OnAnnounced(const Location& entry, bool is_folder);
  void SearchAll();
  void Search(const Location& top);
  void Visit(const Location& folder, std::deque<Location>& folders, std::deque<Location>& links);
  // Whether a file was there.
  bool Consider(const Location& file);

  const Location root_;
  const Location excluded_;
  const uint64_t most_descriptors_;
  UniqueFd inotify_;
  std::map<int, Location> watched_;
  std::optional<std::pair<dev_t, ino_t>> root_inode_;
  std::chrono::steady_clock::time_point next_search_;
  std::map<Location, std::string> versions_;
  std::map<Location, std::string> unreadable_;
  std::vector<Problem> missed_;

  std::mutex mutex_;
  std::map<std::pair<Location, std::string>, HeldFile> untaken_;  // By location and identity.

  std::jthread thread_;  // Last, so that it is joined first.
};

}  // namespace fleetprof

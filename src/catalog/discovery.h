// Finds sessions. A session is the profiles of one folder, whatever it and they are called.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/problem.h"
#include "base/status.h"
#include "store/store.h"

namespace fleetprof {

struct HostFile {
  std::string host;  // Unique in its session.
  FileInfo file;
};

struct Session {
  // Its folder's path from where the search began, less "plugins/profile". Unique in its listing.
  std::string name;
  Location location;
  std::vector<HostFile> files;  // In the natural order of the hosts' names.
  // Entries of the folder that are named like profiles but cannot be opened.
  std::vector<Problem> problems;

  uint64_t Bytes() const;
  int64_t ModifiedUnixNs() const;
  // Changes whenever a file is added, removed or rewritten.
  std::string Version() const;
};

struct Listing {
  std::vector<Session> sessions;  // Newest first, by their files' modification times.
  std::vector<Problem> problems;  // Places that could not be searched.

  // The session called `name`; failing that, the only one whose folder is.
  absl::StatusOr<const Session*> Find(std::string_view name) const;
};

// Finds the profiles under `root`, which is a file of any name, a session's folder, or any folder
// above. Finding nothing is not an error; being unable to look is.
absl::Status SearchProfiles(const Location& root, const Store::PageVisitor& on_page);

// Groups what a search of `root` found into sessions.
Listing Arrange(const Location& root, ListPage found);

// Both in one.
absl::StatusOr<Listing> FindSessions(const Location& root,
                                     const std::function<void(size_t files)>& on_progress = {});

// One session with the hosts of all. A file that several hold counts once.
Session Combine(std::span<const Session> sessions);

}  // namespace fleetprof

// Finds sessions. A session is the profiles of one folder, whatever it and they are called, or
// of several that merging.h joins.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/problem.h"
#include "base/status.h"
#include "store/store.h"

namespace fleetprof {

// In a bucket this object lies beside profiles that have an index. The search for profiles finds
// it too, so a session with no index costs no request to learn that.
inline constexpr std::string_view kIndexMark = ".fleetprof.xplane.index";

struct HostFile {
  std::string host;  // Unique in its session.
  FileInfo file;
  bool beside_index = false;  // Its folder has that mark.
};

enum class Merging { kOn, kOff };

struct MergedFolder {
  std::string name;  // That it would have as a session of its own.
  Location location;
};

struct Session {
  // Its folder's path from where the search began, less "plugins/profile". Unique in its listing.
  std::string name;
  Location location;
  std::vector<HostFile> files;  // In the natural order of the hosts' names.
  // Entries of the folder that are named like profiles but cannot be opened.
  std::vector<Problem> problems;

  // Empty for a session of one folder. The first gives the session its name and location.
  std::vector<MergedFolder> merged_from;

  // Whether `folder` is its own, or one of those that it was merged from.
  bool HasFolder(const Location& folder) const;
  uint64_t Bytes() const;
  int64_t ModifiedUnixNs() const;
  // Changes whenever a file is added, removed or rewritten.
  std::string Version() const;
};

struct Listing {
  std::vector<Session> sessions;  // Newest first, by their files' modification times.
  std::vector<Problem> problems;  // Places that could not be searched.

  // The session called `name`, or merged from one that was; failing that, the only one with a
  // folder of that name.
  absl::StatusOr<const Session*> Find(std::string_view name) const;

  // The problems that are not also `session`'s own, which reading it reports.
  std::vector<Problem> ProblemsBeyond(const Session& session) const;
};

// Finds the profiles under `root`, which is a file of any name, a session's folder, or any folder
// above. Finding nothing is not an error; being unable to look is.
absl::Status SearchProfiles(const Location& root, const Store::PageVisitor& on_page);

// The same; and where `root` is a session's folder in plugins/profile, the profiles of its
// siblings, which may belong to its session.
absl::Status SearchWithSiblings(const Location& root, const Store::PageVisitor& on_page);

// Makes a session of each folder that a search of `root` found.
Listing Arrange(const Location& root, ListPage found);

// Searches, arranges and merges.
absl::StatusOr<Listing> FindSessions(const Location& root, Merging merging = Merging::kOn,
                                     const std::function<void(size_t files)>& on_progress = {});

// One session with the hosts of all. A file that several hold counts once.
Session Combine(std::span<const Session> sessions);

void SortNewestFirst(std::vector<Session>& sessions);

// The file's name less its suffix.
std::string HostNameOf(const Location& file);

}  // namespace fleetprof

// A session is the XSpaces of one folder, whatever it and they are called, or of several folders
// that merging.h joins; or the PyTorch traces that captures.h finds to be one capture.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/problem.h"
#include "base/spill.h"
#include "base/status.h"
#include "import/xplane/capture_window.h"
#include "store/store.h"

namespace fleetprof {

struct HostFile {
  std::string host;  // Unique in its session.
  FileInfo file;
  std::string stated_name;      // Such as rank3. If it is empty, the file's name gives the host's.
  std::optional<int64_t> part;  // Which of the file's hosts it is, if that holds several.
  std::optional<int64_t> rank;  // As the listing has it, which may be from the file's name.
  bool beside_index = false;    // Its folder has an index: see kIndexMark.
  // Set for a profile that is in memory, and so in no store.
  std::shared_ptr<const SpillString> bytes;

  // The file's name, after as much of its path as the host's name has. For messages.
  std::string Label() const;
};

struct MergedFolder {
  std::string name;  // The name that it would have as a session of its own.
  Location location;
};

struct ListedSession {
  // Its folder's path from where the search began, less "plugins/profile". One that shares its
  // folder adds the name of its first file, as in logs/control. Unique in its listing.
  std::string name;
  Location location;
  std::vector<HostFile> files;  // In the natural order of the hosts' names.
  // Entries of the folder that look like profiles and are not among `files`.
  std::vector<Problem> problems;

  // Empty for a session of one folder. The first gives the session its name and location.
  std::vector<MergedFolder> merged_from;

  std::string folder_name;   // `name`, without a file's.
  bool is_of_files = false;  // It is some traces of its folder, which may hold other sessions too.
  std::optional<int64_t> world_size;  // How many ranks its job has, as its files say.

  std::optional<CaptureWindow> window;      // As its files record it.
  std::optional<int64_t> captured_unix_ns;  // The window's start, or else a time in its name.
  int64_t recency = 0;                      // The newer session has the greater: see dating.h.

  // Whether `folder` is its own, or one of those that it was merged from.
  bool HasFolder(const Location& folder) const;
  // Whether a server recorded it beside its ranks' capture, as vLLM does for its front end.
  bool IsSide() const;
  uint64_t Bytes() const;
  int64_t ModifiedUnixNs() const;
  // Changes whenever a file is added, removed or rewritten.
  std::string Version() const;
};

struct Listing {
  std::vector<ListedSession> sessions;  // Newest first.
  // Folders that hold a capture of which no file can even be tried, newest first.
  std::vector<ListedSession> unreadable;
  std::vector<Problem> problems;  // Places that could not be searched, and files that are not read.
  // The last part of the path of each folder that an earlier listing had, and that has gone since.
  std::set<std::string, std::less<>> gone_folders;

  // The session called `name`, or merged from one that was; failing that, the only one with a
  // folder of that name, unless another such folder has gone, which the caller may have meant.
  // A session of traces also answers to the name of each of its files.
  absl::StatusOr<const ListedSession*> Find(std::string_view name) const;

  // The problems that are not also `session`'s own, which reading it reports.
  std::vector<Problem> ProblemsBeyond(const ListedSession& session) const;
};

// One session with the hosts of all. A file that several hold counts once.
ListedSession Combine(std::span<const ListedSession> sessions);

}  // namespace fleetprof

// Where derived data is kept: in this machine's cache, and in an index beside the profiles. Neither
// is ever needed. What is missing, stale or damaged there is made again from the profile.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "session/discovery/discovery.h"
#include "session/stored/file.h"

namespace fleetprof::stored {

// What is kept of one host, each in a file of its own.
enum class Kind { kSummary, kTracks, kDerived };

// Null if the cache has no sound file under that key.
std::shared_ptr<const File> FindInCache(const std::string& key);
// Replaces what is there. A cache that cannot be written is no error, since it only costs time.
void KeepInCache(const std::string& key, const Content& content);
std::string CacheKey(Kind kind, const HostFile& host);

// False for a file so new that its file system's coarse clock could hide another write.
bool HasSettled(const FileInfo& profile);

// Finds the files of some hosts. It lists a bucket's index once, when first needed. Thread-safe.
class DerivedFiles {
 public:
  // Both are null unless there is a file for that version of the profile. Find tries the cache
  // first.
  std::shared_ptr<const File> Find(Kind kind, const HostFile& host);
  std::shared_ptr<const File> FindInIndex(Kind kind, const HostFile& host);

  // Readers see all of the file or none of it, so a writer may be killed at any point. Whoever
  // may not read the profile may not read the file.
  absl::Status AddToIndex(Kind kind, const HostFile& host, const Content& content);

 private:
  const FileInfo* FindListed(const Location& file);
  absl::Status MarkAsIndexed(const Location& folder);

  std::mutex mutex_;
  std::map<Location, std::map<Location, FileInfo>> listings_;
  std::map<Location, absl::Status> marked_;
};

}  // namespace fleetprof::stored

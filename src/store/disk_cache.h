#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <random>
#include <string>

#include "store/store.h"

namespace fleetprof {

// Copies of remote or packed content, and results, on this machine's disk, with the least recently
// used removed once they pass a size. Threads and processes may share a folder, and make each entry
// once between them. Anything in the folder may be deleted or damaged at any time.
class DiskCache {
 public:
  DiskCache(Location folder, uint64_t capacity) : folder_(std::move(folder)), capacity_(capacity) {}

  // Under $XDG_CACHE_HOME/fleetprof, with the capacity of FLEETPROF_CACHE_GB (20).
  static DiskCache& Default();

  using Filler = std::function<absl::Status(int fd)>;

  // Opens the entry for `identity`, first having `fill` write it into an empty file if there is
  // none or it fails its checksum. A full disk empties the cache and has `fill` called again. If
  // that is not enough, or the folder cannot be written, the copy is a temporary file.
  absl::StatusOr<std::unique_ptr<FileReader>> Get(std::string_view identity, const Filler& fill);

  // For content that is read in parts and has checksums of its own. Keep replaces what is there, or
  // does nothing if it cannot. Find is null if there is no such entry.
  void Keep(std::string_view identity, const Filler& fill);
  std::unique_ptr<FileReader> Find(std::string_view identity) const;
  void Forget(std::string_view identity) const;

 private:
  Location EntryOf(std::string_view identity) const;
  void Account(uint64_t added);
  void Shrink(uint64_t size);  // The caller holds the mutex.

  const Location folder_;
  const uint64_t capacity_;

  std::mutex mutex_;
  // What the folder held when it was last measured, plus what this process has added since.
  std::optional<uint64_t> used_;
  uint64_t added_since_measured_ = 0;
  std::mt19937_64 chance_{std::random_device()()};
};

// The identity of something that is derived from one version of a file.
std::string IdentityOf(std::string_view what, const FileInfo& source);

// Writes into a filler's file. An error says that a copy of `original` could not be kept.
absl::Status WriteCopy(int fd, uint64_t offset, std::string_view bytes, const Location& original);
// That error, for the cause in errno.
absl::Status CopyError(const Location& original);

// A small entry of the default cache, whole. `about` is what an error names.
absl::StatusOr<std::string> BytesKeptOnDisk(
    const std::string& identity, const Location& about,
    const std::function<absl::StatusOr<std::string>()>& make);

// An entry under the name and version of what it was made from. It never counts as changed.
std::unique_ptr<FileReader> AsCopyOf(FileInfo original, std::unique_ptr<FileReader> entry);

}  // namespace fleetprof

// Bytes at a location. Everything above this layer reaches files through it.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/problem.h"
#include "base/status.h"
#include "store/location.h"

namespace fleetprof {

struct FileInfo {
  Location location;
  uint64_t size = 0;
  int64_t modified_unix_ns = 0;
  // Opaque. It changes whenever the content does, so location and version make a cache key.
  std::string version;

  bool operator==(const FileInfo&) const = default;
};

// One version of a file, open for reading from any thread.
class FileReader {
 public:
  virtual ~FileReader() = default;

  virtual const FileInfo& info() const = 0;

  // Fills all of `out` from `offset`. ABORTED if the file no longer has those bytes.
  virtual absl::Status ReadAt(uint64_t offset, std::span<char> out) const = 0;

  // ABORTED if the file was written to since it was opened, in which case earlier reads may have
  // mixed two versions.
  virtual absl::Status CheckUnchanged() const = 0;
};

// The name of a file or folder that is still being written starts and ends with these. Listings
// leave it out, with all that is under it.
inline constexpr std::string_view kPartialPrefix = ".fleetprof-";
inline constexpr std::string_view kPartialSuffix = ".partial";

// A part of a listing.
struct ListPage {
  std::vector<FileInfo> files;
  // Places that could not be looked into. They may hold more files.
  std::vector<Problem> problems;
};

// Thread-safe. Error messages name the location.
class Store {
 public:
  virtual ~Store() = default;

  // NOT_FOUND if no file is there; a folder is not a file.
  virtual absl::StatusOr<FileInfo> Stat(const Location& file) = 0;

  // Finds the files at any depth under `folder` whose names end in `suffix`, in any letter case.
  // Pages arrive on the calling thread, in no set order. Fails if `folder` itself cannot be read.
  virtual absl::Status List(const Location& folder, std::string_view suffix,
                            const std::function<void(ListPage)>& on_page) = 0;

  // Opens the version that is there now.
  virtual absl::StatusOr<std::unique_ptr<FileReader>> Open(const Location& file) = 0;

  // Stores the concatenation of `parts`, making folders as needed. Readers see all of it or
  // nothing, and it survives a crash once this returns. Never replaces a file: ALREADY_EXISTS.
  virtual absl::Status Create(const Location& file, std::span<const std::string_view> parts) = 0;

  // Gives a file another place in this store, under the promises of Create. A failure leaves it
  // where it was. So does a success, if it may be read there but not removed.
  virtual absl::Status Move(const Location& from, const Location& to) = 0;

  // Removes a file, or a folder that is empty. Succeeds if nothing is there.
  virtual absl::Status Remove(const Location& location) = 0;

  // Proves that Create would be allowed in `folder`, making the folder if need be.
  virtual absl::Status CheckWritable(const Location& folder) = 0;
};

// The store that serves `location`. It lives as long as the process.
Store& StoreFor(const Location& location);

}  // namespace fleetprof

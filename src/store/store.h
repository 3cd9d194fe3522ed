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
#include "store/permissions.h"

namespace fleetprof {

class Archive;

struct FileInfo {
  Location location;
  uint64_t size = 0;
  int64_t modified_unix_ns = 0;
  // Opaque. It changes whenever the content does, so location and version make a cache key.
  std::string version;
  // Set for a member of an archive, which only the functions of archive.h open.
  std::shared_ptr<const Archive> archive;
  uint64_t offset_in_copy = 0;

  bool operator==(const FileInfo&) const = default;
};

// Bytes that any thread may read, in any order and more than once.
class ByteSource {
 public:
  virtual ~ByteSource() = default;

  virtual uint64_t size() const = 0;

  // Fills all of `out` from `offset`. ABORTED if the source no longer has those bytes.
  virtual absl::Status ReadAt(uint64_t offset, std::span<char> out) const = 0;

  // ABORTED if the source was written to since it was opened, in which case earlier reads may have
  // mixed two versions.
  virtual absl::Status CheckUnchanged() const { return absl::OkStatus(); }

  // Who may read these bytes where they are. A local file that is written from them is no more
  // open.
  virtual Permissions permissions() const { return {}; }

  absl::StatusOr<bool> StartsWith(const ByteSource& start) const;

  // Visits all the bytes in order, and then checks that they did not change meanwhile.
  absl::Status ForEachBlock(const std::function<absl::Status(std::string_view)>& visit) const;
};

// The concatenation of some strings, which must outlive it.
class MemorySource final : public ByteSource {
 public:
  explicit MemorySource(std::span<const std::string_view> parts, Permissions permissions = {});

  Permissions permissions() const override { return permissions_; }
  uint64_t size() const override { return ends_.empty() ? 0 : ends_.back(); }
  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override;

 private:
  std::vector<std::string_view> parts_;
  std::vector<uint64_t> ends_;
  Permissions permissions_;
};

// One version of a file. For an object stored with gzip encoding, the bytes and the size are those
// of its content.
class FileReader : public ByteSource {
 public:
  virtual const FileInfo& info() const = 0;
  uint64_t size() const final { return info().size; }
};

enum class IfExists { kFail, kReplace };

// The name of a file or folder that is still being written starts and ends with these. Listings
// leave it out, with all that is under it.
inline constexpr std::string_view kPartialPrefix = ".fleetprof-";
inline constexpr std::string_view kPartialSuffix = ".partial";

inline bool IsPartialName(std::string_view name) {
  return name.starts_with(kPartialPrefix) && name.ends_with(kPartialSuffix);
}

// A new name of that kind.
std::string RandomPartialName();

// Endings of names, in any letter case; one that ends in `*` may be followed by anything. None
// stands for all names.
using Suffixes = std::vector<std::string_view>;

bool HasAnySuffix(std::string_view name, const Suffixes& suffixes);

// A part of a listing.
struct ListPage {
  std::vector<FileInfo> files;
  // Places that could not be looked into. They may hold more files.
  std::vector<Problem> problems;
};

// Thread-safe. Error messages name the location. A bucket that cannot be looked into has one code
// for each cause: UNAUTHENTICATED (no usable credentials), PERMISSION_DENIED, FAILED_PRECONDITION
// (no such bucket) and UNAVAILABLE (unreachable).
class Store {
 public:
  virtual ~Store() = default;

  // NOT_FOUND if no file is there; a folder is not a file.
  virtual absl::StatusOr<FileInfo> Stat(const Location& file) = 0;

  // Finds the files at any depth under `folder` whose names end in one of `suffixes`.
  // Pages arrive on the calling thread, in no set order. Fails if `folder` itself cannot be read.
  // A bucket has no folders, so there a folder that does not exist is an empty one.
  // `on_page` may be given an empty page, and ends the listing by returning false.
  using PageVisitor = std::function<bool(ListPage)>;
  virtual absl::Status List(const Location& folder, const Suffixes& suffixes,
                            const PageVisitor& on_page) = 0;

  // Opens the version that is there now.
  virtual absl::StatusOr<std::unique_ptr<FileReader>> Open(const Location& file) = 0;

  // Opens a file that a listing found. A bucket gives that version if it is cached or still there,
  // which saves a request, and otherwise the current one.
  virtual absl::StatusOr<std::unique_ptr<FileReader>> OpenListed(const FileInfo& file) {
    return Open(file.location);
  }

  // As OpenListed, for a few small reads: a bucket downloads only what is asked for. Reads are
  // UNIMPLEMENTED for an object that cannot be read in parts, such as one stored as gzip.
  virtual absl::StatusOr<std::unique_ptr<FileReader>> OpenInPlace(const FileInfo& file) {
    return OpenListed(file);
  }

  // Stores `content`, making folders as needed. Readers see all of it or nothing, and it survives
  // a crash once this returns. With IfExists::kFail, a file that is there gives ALREADY_EXISTS;
  // on an S3 server without conditional writes, two writers at one moment may both succeed.
  virtual absl::Status Write(const Location& file, const ByteSource& content,
                             IfExists if_exists) = 0;

  // Writes the concatenation of `parts`, and never replaces a file.
  absl::Status Create(const Location& file, std::span<const std::string_view> parts) {
    return Write(file, MemorySource(parts), IfExists::kFail);
  }

  // Gives a file another place in this store, under the promises of Create. A failure leaves it
  // where it was. So does a success, if it may be read there but not removed.
  virtual absl::Status Move(const Location& from, const Location& to) = 0;

  // Removes a file, or a folder that is empty. Succeeds if nothing is there.
  virtual absl::Status Remove(const Location& location) = 0;

  // Whom requests are made as, and where that comes from, in words. It holds no secret.
  virtual absl::StatusOr<std::string> Identity() = 0;
};

}  // namespace fleetprof

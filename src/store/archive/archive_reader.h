// Reads a zip or tar archive from start to end, through libarchive.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "store/unpack.h"

struct archive;  // NOLINT(readability-identifier-naming): libarchive names it.

namespace fleetprof {

struct ArchiveEntry {
  enum class Type { kFile, kHardLink, kSymbolicLink, kOther };

  Type type = Type::kOther;
  // Relative, with no empty part and no "."; a ".." is spelled "__". Empty for the top folder.
  std::string path;
  std::string same_as;  // For a hard link, the path of the earlier entry that holds its bytes.
  int64_t modified_unix_ns = 0;
};

// Whether an ArchiveReader failed for what the archive holds, and not for want of its bytes:
// OUT_OF_RANGE if it is cut off, DATA_LOSS if it is damaged or no archive, and INVALID_ARGUMENT
// beyond its ExpansionLimit.
inline bool IsFaultOfArchive(const absl::Status& status) {
  return absl::IsOutOfRange(status) || absl::IsDataLoss(status) || absl::IsInvalidArgument(status);
}

// For one thread at a time.
class ArchiveReader {
 public:
  // `source` must outlive it.
  static absl::StatusOr<std::unique_ptr<ArchiveReader>> Of(const ByteSource& source);
  ~ArchiveReader();

  // Skips what is left of the entry before. Nothing at the end. Do not go on after an error.
  absl::StatusOr<std::optional<ArchiveEntry>> Next();

  // The entry's next bytes; 0 at its end. After an error, Next tells whether others can be read.
  absl::StatusOr<size_t> Read(std::span<char> out);

  // Whether it is packed as one stream, so that damage puts all of its entries in doubt.
  bool is_one_stream() const;

 private:
  explicit ArchiveReader(const ByteSource& source);

  absl::StatusOr<size_t> ReadBlock();
  absl::Status CheckGrowth(uint64_t bytes);
  absl::Status Failure();

  const ByteSource& source_;
  archive* const archive_;
  // Null unless it is gzip or zstd. libarchive's own gzip reader does not verify the checksum.
  std::unique_ptr<Unpacker> unpacker_;
  std::string block_;
  uint64_t offset_ = 0;
  bool saw_end_ = false;
  uint64_t entry_bytes_ = 0;  // That Next and Read have given.
  absl::Status failure_;      // One that no later call can get past.
};

}  // namespace fleetprof

// The form in which the disk cache holds an archive's members: their bytes, one after another, then
// a table of contents, then that table's offset.
#pragma once

#include <map>
#include <string>

#include "store/store.h"

namespace fleetprof {

// Part of each cache entry's identity. It changes whenever the form does.
inline constexpr int kArchiveCopyVersion = 1;

struct CopiedMember {
  uint64_t offset = 0;
  uint64_t size = 0;
  int64_t modified_unix_ns = 0;
  std::string problem;  // Why it has no bytes.
};

// By path. The empty path has the problem of the archive as a whole, if there is one.
using ArchiveContents = std::map<std::string, CopiedMember>;

// Writes the members whose names end in one of `suffixes` into the empty file `fd`.
absl::Status WriteArchiveCopy(const FileReader& archive, const Suffixes& suffixes, int fd);

// The table at the end of a copy, as bytes; and what such bytes say.
absl::StatusOr<std::string> TableOfCopy(const ByteSource& copy);
ArchiveContents DecodeArchiveContents(std::string_view table);

}  // namespace fleetprof

// Small answers about files, kept in the disk cache for the next command. An `identity` holds a
// number that changes whenever the answer or its form does. An error is not kept.
#pragma once

#include <type_traits>

#include "base/bytes_of.h"
#include "import/files/json_contents.h"
#include "store/disk_cache.h"

namespace fleetprof {

template <typename Plain, typename Make>
  requires std::is_trivially_copyable_v<Plain>
absl::StatusOr<Plain> KeptOnDisk(const std::string& identity, const Location& about,
                                 const Make& make) {
  const auto make_bytes = [&]() -> absl::StatusOr<std::string> {
    FP_ASSIGN_OR_RETURN(const Plain made, make());
    return std::string(BytesOf(made));
  };
  FP_ASSIGN_OR_RETURN(const std::string bytes, BytesKeptOnDisk(identity, about, make_bytes));
  Plain kept{};
  bytes.copy(reinterpret_cast<char*>(&kept), sizeof kept);
  return kept;
}

// As ReadJsonContents.
absl::StatusOr<JsonContents> JsonContentsKeptOnDisk(const FileInfo& file, OutlineDepth depth);

}  // namespace fleetprof

#pragma once

#include <span>
#include <string>

#include "base/status.h"

namespace fleetprof::hosting {

struct ArchivedFile {
  std::string name;  // A relative path of fewer than 100 bytes.
  std::string content;
  bool executable = false;
};

// A .tar.gz that records no time and no owner, so that it depends on `files` alone.
absl::StatusOr<std::string> MakeArchive(std::span<const ArchivedFile> files);

}  // namespace fleetprof::hosting

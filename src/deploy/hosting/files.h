#pragma once

#include <string>
#include <string_view>

#include "base/status.h"

namespace fleetprof::hosting {

// `path` is anything that Location::Parse takes.
absl::StatusOr<std::string> ReadWholeFile(const std::string& path);
absl::Status ReplaceFile(const std::string& path, std::string_view content);

}  // namespace fleetprof::hosting

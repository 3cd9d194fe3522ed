// A file that ends in a checksum of its name and of the content before it.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "store/store.h"

namespace fleetprof {

// The bytes to append to `content`.
absl::StatusOr<std::string> SealFor(const ByteSource& content, std::string_view name);

// The content of a file that was just sealed.
std::unique_ptr<FileReader> WithoutSeal(std::unique_ptr<FileReader> file);

// The content, after reading all of it. Null if `file` is, or if its seal does not match.
std::unique_ptr<FileReader> OpenSealed(std::unique_ptr<FileReader> file, std::string_view name);

}  // namespace fleetprof

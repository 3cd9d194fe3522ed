#include "base/status.h"

#include <fmt/core.h>

#include <system_error>

namespace fleetprof {

std::string MessageOf(const absl::Status& status) { return std::string(status.message()); }

absl::Status WithContext(std::string_view context, const absl::Status& status) {
  if (status.ok()) return status;
  return {status.code(), fmt::format("{}: {}", context, MessageOf(status))};
}

absl::Status ErrnoError(std::string_view what, int error_number) {
  return {absl::ErrnoToStatusCode(error_number),
          fmt::format("{}: {}", what, std::generic_category().message(error_number))};
}

}  // namespace fleetprof

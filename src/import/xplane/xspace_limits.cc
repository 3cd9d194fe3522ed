#include "import/xplane/xspace_limits.h"

#include <fmt/format.h>

#include "base/text.h"

namespace fleetprof::xspace {

absl::Status TooManyPlanes() {
  return absl::ResourceExhaustedError(
      fmt::format("too large: it has more than the limit of {}", CountOf(kMostPlanes, "plane")));
}

absl::Status CheckNameLength(NameKind kind, uint64_t length) {
  struct Limit {
    std::string_view owner;
    uint64_t bytes;
  };
  static constexpr Limit kLimits[] = {{"a plane", 4 << 10},
                                      {"a thread", 64 << 10},
                                      {"an event", 32 << 20},
                                      {"an argument", 32 << 20}};
  const Limit& limit = kLimits[static_cast<size_t>(kind)];
  if (length <= limit.bytes) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      fmt::format("too large: the name of {} has {}, and the limit is {}", limit.owner,
                  CountOf(length, "byte"), FormatCount(limit.bytes)));
}

}  // namespace fleetprof::xspace

#include "capture/open_file_limit.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <cerrno>

#include "base/text.h"

namespace fleetprof {

absl::Status AllowConnectionsTo(size_t hosts) {
  constexpr rlim_t kOtherFiles = 32;
  const rlim_t least = hosts + kOtherFiles;
  // Looking up a name takes sockets of its own for a moment.
  const rlim_t ample = 4 * least;

  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return ErrnoError("cannot read the file limit", errno);
  if (limit.rlim_cur >= ample) return absl::OkStatus();
  if (limit.rlim_max < least) {
    return absl::ResourceExhaustedError(
        fmt::format("a capture of {} needs {} open files, and the hard limit is {}: raise it "
                    "(ulimit -Hn)",
                    CountOf(hosts, "host"), least, limit.rlim_max));
  }
  limit.rlim_cur = std::min(ample, limit.rlim_max);
  if (setrlimit(RLIMIT_NOFILE, &limit) != 0) {
    return ErrnoError("cannot raise the open-file limit", errno);
  }
  return absl::OkStatus();
}

}  // namespace fleetprof

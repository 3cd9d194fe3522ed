#include "base/open_file_limit.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include "base/text.h"

namespace fleetprof {

uint64_t RaiseOpenFileLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

absl::Status AllowConnectionsTo(size_t hosts) {
  constexpr uint64_t kOtherFiles = 32;
  const uint64_t needed = hosts + kOtherFiles;
  const uint64_t limit = RaiseOpenFileLimit();
  if (limit >= needed) return absl::OkStatus();
  return absl::ResourceExhaustedError(fmt::format(
      "reaching {} needs {} open files, and the hard limit is {}: raise it (ulimit -Hn)",
      CountOf(hosts, "host"), needed, limit));
}

}  // namespace fleetprof

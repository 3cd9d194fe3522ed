#include "store/leftovers.h"

#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>

#include "base/time.h"
#include "store/store.h"

namespace fleetprof {
namespace {

// `type` is S_IFREG or S_IFDIR.
std::vector<Location> FindPartial(const Location& folder, mode_t type, Abandoned which) {
  std::vector<Location> found;
  std::error_code error;
  for (std::filesystem::directory_iterator at(folder.text(), error), end; !error && at != end;
       at.increment(error)) {
    const std::string name = at->path().filename();
    struct stat status{};
    if (!IsPartialName(name) || lstat(at->path().c_str(), &status) != 0) continue;
    const std::chrono::nanoseconds modified = std::chrono::seconds(status.st_mtim.tv_sec);
    if ((status.st_mode & S_IFMT) == type &&
        (which == Abandoned::kAll || IsLongAbandoned(modified.count()))) {
      found.push_back(folder.Child(name));
    }
  }
  return found;
}

}  // namespace

bool IsLongAbandoned(int64_t modified_unix_ns) {
  constexpr std::chrono::nanoseconds kDay = std::chrono::hours(24);
  // A store that gives no time gives 0.
  return modified_unix_ns > 0 && modified_unix_ns < UnixNowNs() - kDay.count();
}

void RemovePartialFiles(const Location& folder, Abandoned which) {
  for (const Location& file : FindPartial(folder, S_IFREG, which)) unlink(file.text().c_str());
}

std::vector<Location> LongAbandonedPartialFolders(const Location& folder) {
  return FindPartial(folder, S_IFDIR, Abandoned::kForLong);
}

}  // namespace fleetprof

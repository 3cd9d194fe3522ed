#include "capture/session_folder.h"

#include <absl/time/time.h>
#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "capture/client/profiler_client.h"
#include "capture/reservation.h"
#include "capture/write_probe.h"
#include "import/files/profile_names.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

absl::Status RequireNoProfile(const Location& folder) {
  bool found = false;
  const absl::Status listed =
      StoreFor(folder).List(folder, ProfileSuffixes(), [&](const ListPage& page) {
        found = !page.files.empty();
        return !found;
      });
  // A bucket may allow creating alone, and that never replaces a file.
  if (!listed.ok() && !(folder.InBucket() && absl::IsPermissionDenied(listed))) return listed;
  if (!found) return absl::OkStatus();
  return absl::AlreadyExistsError(
      fmt::format("{} already holds a capture: choose another name, or give none", folder.text()));
}

}  // namespace

absl::Status CheckSessionName(std::string_view name) {
  constexpr size_t kLongestName = 255;
  if (name.empty() || name.size() > kLongestName || name.starts_with('.') ||
      name.find_first_of("/\\") != name.npos || ToPrintable(name) != name) {
    return absl::InvalidArgumentError(fmt::format(
        "'{}' cannot name a session: give one folder name, with no slash and no leading dot",
        name));
  }
  return absl::OkStatus();
}

std::string SessionNameAt(int64_t unix_ns, std::string_view prefix) {
  return absl::FormatTime(std::string(prefix) + "_%Y_%m_%d_%H_%M_%S", absl::FromUnixNanos(unix_ns),
                          absl::LocalTimeZone());
}

absl::StatusOr<SessionFolder> SessionFolder::Reserve(const Location& log_directory,
                                                     const std::string& name) {
  FP_RETURN_IF_ERROR(CheckSessionName(name));
  const Location sessions = log_directory.Child("plugins/profile");
  const absl::StatusOr<WriteProbe> probe = ProbeWriting(sessions);
  if (!probe.ok() && sessions.InBucket()) return probe.status();
  if (!probe.ok()) {
    return absl::FailedPreconditionError(MessageOf(probe.status()) +
                                         ". Choose another log directory");
  }
  const Location location = sessions.Child(name);
  const bool reserve = probe->removed.ok() || !location.InBucket();
  if (reserve) {
    ReleaseAbandonedFolders(sessions);
    FP_RETURN_IF_ERROR(HoldFolder(location));
  }
  SessionFolder folder(location, reserve);
  // Only now can the answer not change.
  FP_RETURN_IF_ERROR(RequireNoProfile(location));
  return folder;
}

absl::StatusOr<SessionFolder> SessionFolder::ReserveFirstFree(const Location& log_directory,
                                                              const std::string& name) {
  constexpr int kMostTries = 1000;
  for (int count = 1;; ++count) {
    auto folder = Reserve(log_directory, count == 1 ? name : fmt::format("{}_{}", name, count));
    if (!absl::IsAlreadyExists(folder.status()) || count == kMostTries) return folder;
  }
}

SessionFolder::SessionFolder(SessionFolder&& other) noexcept
    : location_(std::move(other.location_)), reserved_(std::exchange(other.reserved_, false)) {}

SessionFolder::~SessionFolder() {
  if (reserved_) ReleaseFolder(location_);
}

}  // namespace fleetprof

#include "capture/collect/held_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include <cerrno>

#include "base/this_machine.h"
#include "store/local_store.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

// Machines made from one image hand out the same inode numbers, so a number alone is not enough.
std::string IdentityOf(int fd, const struct stat& status) {
  struct statx extended{};
  if (statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &extended) == 0 &&
      (extended.stx_mask & STATX_BTIME) != 0) {
    return fmt::format("inode {} born {}.{:09}", status.st_ino, extended.stx_btime.tv_sec,
                       extended.stx_btime.tv_nsec);
  }
  static const std::string boot = BootId();
  return fmt::format("inode {} device {} boot {}", status.st_ino, status.st_dev, boot);
}

}  // namespace

absl::StatusOr<HeldFile> HeldFile::Open(const Location& location, const Location& root,
                                        uint64_t most_descriptors) {
  // Non-blocking, or a pipe would hang here.
  UniqueFd fd(open(location.text().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (!fd.valid() || fstat(fd.get(), &status) != 0) return ErrnoError("cannot be read", errno);
  if (!S_ISREG(status.st_mode)) return absl::NotFoundError("is not a regular file");
  std::string identity = IdentityOf(fd.get(), status);
  Permissions permissions = PermissionsOf(fd.get());
  for (Location place = location; place != root && place.IsWithin(root); place = place.Parent()) {
    permissions = permissions.Within(place.Parent());
  }
  if (static_cast<uint64_t>(fd.get()) >= most_descriptors) fd = UniqueFd();
  return HeldFile(location, std::move(identity), permissions, std::move(fd));
}

absl::StatusOr<std::unique_ptr<FileReader>> HeldFile::Read() const {
  if (!fd_.valid()) return StoreFor(location_).Open(location_);
  return ReaderOf(UniqueFd(fcntl(fd_.get(), F_DUPFD_CLOEXEC, 0)), location_);
}

bool HeldFile::IsDeleted() const {
  struct stat named{};
  struct stat held{};
  if (stat(location_.text().c_str(), &named) != 0) return true;
  return fd_.valid() && fstat(fd_.get(), &held) == 0 && held.st_ino != named.st_ino;
}

}  // namespace fleetprof

#include "store/pending_file.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>

namespace fleetprof {
namespace {

// These two return 0 or an errno value.
int RenameReplacing(const std::string& from, const std::string& to) {
  return std::rename(from.c_str(), to.c_str()) == 0 ? 0 : errno;
}

int RenameWithoutReplacing(const std::string& from, const std::string& to) {
  if (renameat2(AT_FDCWD, from.c_str(), AT_FDCWD, to.c_str(), RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL && errno != ENOSYS && errno != EOPNOTSUPP) return errno;
  // NFS and FUSE mounts lack the flag.
  if (access(to.c_str(), F_OK) == 0) return EEXIST;
  return RenameReplacing(from, to);
}

absl::Status RenameDurably(const std::string& from, const Location& to, IfExists if_exists) {
  const auto rename = if_exists == IfExists::kFail ? RenameWithoutReplacing : RenameReplacing;
  if (const int error = rename(from, to.text()); error != 0) {
    return ErrnoError(fmt::format("cannot create {}", to.text()), error);
  }
  // Makes the new name durable. Not every file system can, and the file is whole either way.
  const UniqueFd folder(open(to.Parent().text().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (folder.valid()) fsync(folder.get());
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<PendingFile> PendingFile::Start(const Location& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder.text(), error);
  if (error) return ErrnoError(fmt::format("cannot create {}", folder.text()), error.value());

  std::string path = folder.Child(RandomPartialName()).text();
  UniqueFd fd(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!fd.valid()) return ErrnoError(fmt::format("cannot write to {}", folder.text()), errno);
  return PendingFile(folder, std::move(path), std::move(fd));
}

PendingFile::PendingFile(Location folder, std::string path, UniqueFd fd)
    : folder_(std::move(folder)), path_(std::move(path)), fd_(std::move(fd)) {}

PendingFile::PendingFile(PendingFile&& other) noexcept
    : folder_(std::move(other.folder_)),
      path_(std::exchange(other.path_, {})),
      fd_(std::move(other.fd_)) {}

PendingFile::~PendingFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

absl::Status PendingFile::Append(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = write(fd_.get(), bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) return WriteError();
    if (written > 0) bytes.remove_prefix(written);
  }
  return absl::OkStatus();
}

absl::Status PendingFile::Publish(std::string_view name, IfExists if_exists) {
  if (fsync(fd_.get()) != 0 && errno != EINVAL) return WriteError();
  fd_ = UniqueFd();
  FP_RETURN_IF_ERROR(RenameDurably(path_, folder_.Child(name), if_exists));
  path_.clear();
  return absl::OkStatus();
}

absl::Status PendingFile::WriteError() const {
  const int error = errno;
  return ErrnoError(fmt::format("cannot write to {}", folder_.text()), error);
}

absl::Status MoveDurably(const Location& from, const Location& to) {
  const UniqueFd file(open(from.text().c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid() || (fsync(file.get()) != 0 && errno != EINVAL)) {
    return ErrnoError(fmt::format("cannot flush {}", from.text()), errno);
  }
  return RenameDurably(from.text(), to, IfExists::kFail);
}

}  // namespace fleetprof

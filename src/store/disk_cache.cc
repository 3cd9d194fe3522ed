#include "store/disk_cache.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <filesystem>
#include <random>

#include "base/environment.h"
#include "base/user_folders.h"
#include "store/digests.h"
#include "store/local_store.h"

namespace fleetprof {
namespace {

namespace fs = std::filesystem;

// The format's version is in the folder's name: an entry is an object's content, under the SHA-256
// of its identity.
constexpr std::string_view kFolderName = "objects-v1";
constexpr std::string_view kUnfinished = ".unfinished";
constexpr uint64_t kDefaultGigabytes = 20;

// The seconds of an entry's modification time say when it was last used, and the microseconds hold
// a check on its size. A file that a crash or a user cut short fails that, and is made again.
timespec StampFor(uint64_t size) {
  return {.tv_sec = std::time(nullptr), .tv_nsec = static_cast<long>(size % 999'983) * 1000 + 1000};
}

bool IsWhole(const struct stat& status) {
  // A file system with whole seconds keeps no stamp.
  return status.st_mtim.tv_nsec == StampFor(status.st_size).tv_nsec || status.st_mtim.tv_nsec == 0;
}

void Stamp(int fd, uint64_t size) {
  const timespec times[] = {StampFor(size), StampFor(size)};
  futimens(fd, times);
}

UniqueFd OpenIfWhole(const Location& entry) {
  UniqueFd fd(open(entry.text().c_str(), O_RDONLY | O_CLOEXEC));
  struct stat status{};
  if (!fd.valid() || fstat(fd.get(), &status) != 0 || !IsWhole(status)) return UniqueFd();
  Stamp(fd.get(), status.st_size);
  return fd;
}

// Waits for whoever is writing `path`. Invalid if it cannot be made.
UniqueFd LockUnfinished(const std::string& path) {
  while (true) {
    UniqueFd fd(open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (!fd.valid()) return fd;
    if (flock(fd.get(), LOCK_EX) != 0 && errno != EINTR) return UniqueFd();
    // The holder before may have renamed or removed the file that this lock is on.
    struct stat locked{};
    struct stat named{};
    if (fstat(fd.get(), &locked) == 0 && stat(path.c_str(), &named) == 0 &&
        locked.st_ino == named.st_ino) {
      return fd;
    }
  }
}

absl::StatusOr<std::unique_ptr<FileReader>> FillTemporary(const DiskCache::Filler& fill) {
  FP_ASSIGN_OR_RETURN(const Location folder,
                      Location::Parse(GetEnvironment("TMPDIR").value_or("/tmp")));
  std::string path = folder.Child("fleetprof-XXXXXX").text();
  UniqueFd fd(mkostemp(path.data(), O_CLOEXEC));
  if (!fd.valid()) {
    return ErrnoError(fmt::format("neither the cache nor {} can hold a download", folder.text()),
                      errno);
  }
  unlink(path.c_str());
  FP_RETURN_IF_ERROR(fill(fd.get()));
  return ReaderOf(std::move(fd), folder);
}

struct Entry {
  time_t used;
  uint64_t size;
  fs::path path;
};

// Also removes what killed processes left unfinished.
std::vector<Entry> Survey(const Location& folder) {
  std::vector<Entry> entries;
  std::error_code error;
  for (fs::directory_iterator at(folder.text(), error), end; !error && at != end;
       at.increment(error)) {
    const fs::path& path = at->path();
    struct stat status{};
    if (path.extension() == kUnfinished) {
      const UniqueFd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC));
      if (fd.valid() && flock(fd.get(), LOCK_EX | LOCK_NB) == 0) unlink(path.c_str());
    } else if (stat(path.c_str(), &status) == 0) {
      entries.push_back({status.st_mtim.tv_sec, static_cast<uint64_t>(status.st_size), path});
    }
  }
  return entries;
}

class CopyReader final : public FileReader {
 public:
  CopyReader(FileInfo original, std::unique_ptr<FileReader> copy)
      : info_(std::move(original)), copy_(std::move(copy)) {
    info_.size = copy_->size();
  }

  const FileInfo& info() const override { return info_; }
  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    return copy_->ReadAt(offset, out);
  }

 private:
  FileInfo info_;
  std::unique_ptr<FileReader> copy_;
};

}  // namespace

std::string IdentityOf(std::string_view what, const FileInfo& source) {
  return fmt::format("{}\n{}\n{}\n{}\n{}", what, source.location.text(), source.version,
                     source.size, source.modified_unix_ns);
}

absl::Status WriteCopy(int fd, uint64_t offset, std::string_view bytes, const Location& original) {
  while (!bytes.empty()) {
    const ssize_t written = pwrite(fd, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return CopyError(original);
    bytes.remove_prefix(written);
    offset += written;
  }
  return absl::OkStatus();
}

absl::Status CopyError(const Location& original) {
  const int error = errno;
  return absl::ResourceExhaustedError(MessageOf(ErrnoError(
      fmt::format("cannot keep a copy of {} on this machine's disk", original.text()), error)));
}

std::unique_ptr<FileReader> AsCopyOf(FileInfo original, std::unique_ptr<FileReader> entry) {
  return std::make_unique<CopyReader>(std::move(original), std::move(entry));
}

DiskCache& DiskCache::Default() {
  static DiskCache* const cache = [] {
    const absl::StatusOr<Location> home = Location::Parse(CacheFolder());
    double gigabytes = kDefaultGigabytes;
    if (const auto text = GetEnvironment("FLEETPROF_CACHE_GB")) {
      char* rest = nullptr;
      const double typed = std::strtod(text->c_str(), &rest);
      if (*rest == '\0' && typed >= 0 && typed < 1e9) {
        gigabytes = typed;
      } else {
        fmt::print(stderr, "warning: FLEETPROF_CACHE_GB is not a number; using {}\n", gigabytes);
      }
    }
    return new DiskCache(home.value_or(Location()).Child(kFolderName), gigabytes * 1e9);
  }();
  return *cache;
}

absl::StatusOr<std::unique_ptr<FileReader>> DiskCache::Get(std::string_view identity,
                                                           const Filler& fill) {
  const Location entry = EntryOf(identity);
  if (UniqueFd fd = OpenIfWhole(entry); fd.valid()) return ReaderOf(std::move(fd), entry);

  std::error_code ignored;
  fs::create_directories(folder_.text(), ignored);
  const std::string unfinished = entry.text() + std::string(kUnfinished);
  UniqueFd fd = LockUnfinished(unfinished);
  if (!fd.valid()) return FillTemporary(fill);
  if (UniqueFd made_meanwhile = OpenIfWhole(entry); made_meanwhile.valid()) {
    unlink(unfinished.c_str());
    return ReaderOf(std::move(made_meanwhile), entry);
  }

  absl::Status filled =
      ftruncate(fd.get(), 0) == 0 ? fill(fd.get()) : ErrnoError(unfinished, errno);
  struct stat status{};
  fstat(fd.get(), &status);
  Stamp(fd.get(), status.st_size);
  if (!filled.ok() || std::rename(unfinished.c_str(), entry.text().c_str()) != 0) {
    unlink(unfinished.c_str());
  }
  flock(fd.get(), LOCK_UN);
  FP_RETURN_IF_ERROR(filled);
  Account(status.st_size);
  return ReaderOf(std::move(fd), entry);
}

std::unique_ptr<FileReader> DiskCache::Find(std::string_view identity) const {
  const Location entry = EntryOf(identity);
  UniqueFd fd = OpenIfWhole(entry);
  if (!fd.valid()) return nullptr;
  absl::StatusOr<std::unique_ptr<FileReader>> reader = ReaderOf(std::move(fd), entry);
  return reader.ok() ? *std::move(reader) : nullptr;
}

void DiskCache::Forget(std::string_view identity) const {
  unlink(EntryOf(identity).text().c_str());
}

Location DiskCache::EntryOf(std::string_view identity) const {
  return folder_.Child(ToHex(Sha256(identity)));
}

void DiskCache::Account(uint64_t added) {
  const std::lock_guard lock(mutex_);
  added_since_measured_ += added;
  // Other processes add too, so the folder is measured again from time to time.
  if (used_ && (*used_ += added) <= capacity_ && added_since_measured_ < capacity_ / 20) return;
  // Measuring takes longer than a small report. Short processes take turns at it by chance, about
  // once for each thousandth of the capacity that they add between them.
  constexpr uint64_t kLeastOnDisk = 4096;
  std::random_device chance;
  if (!used_ && std::uniform_int_distribution<uint64_t>(0, capacity_ / 1000)(chance) >
                    std::max(added, kLeastOnDisk)) {
    return;
  }

  std::vector<Entry> entries = Survey(folder_);
  std::ranges::sort(entries, std::greater(), &Entry::used);
  used_ = added_since_measured_ = 0;
  for (const Entry& entry : entries) {
    if (*used_ + entry.size <= capacity_) {
      *used_ += entry.size;
    } else {
      // Those who have it open keep their bytes.
      unlink(entry.path.c_str());
    }
  }
}

}  // namespace fleetprof

#include "store/disk_cache.h"

#include <absl/strings/cord.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <ctime>
#include <filesystem>
#include <random>
#include <thread>

#include "base/environment.h"
#include "base/standard_error.h"
#include "base/user_folders.h"
#include "store/digests.h"
#include "store/forwarding_reader.h"
#include "store/local_store.h"
#include "store/sealed_file.h"

namespace fleetprof {
namespace {

namespace fs = std::filesystem;

// The format's version is in the folder's name. An entry lies under the SHA-256 of its identity,
// and its modification time says when it was last used.
constexpr std::string_view kFolderName = "objects-v1";
constexpr std::string_view kUnfinished = ".unfinished";
constexpr uint64_t kDefaultGigabytes = 20;
// A payload of the errors that say that the disk is full.
constexpr const char* kDiskFull = "fleetprof/disk-full";

bool IsDiskFull(const absl::Status& status) { return status.GetPayload(kDiskFull).has_value(); }

void RemoveEntry(const std::string& path) {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

// Null unless it is a plain file.
std::unique_ptr<FileReader> OpenEntry(const Location& entry) {
  // Non-blocking, or a pipe would hang here.
  UniqueFd fd(open(entry.text().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!fd.valid()) return nullptr;
  futimens(fd.get(), nullptr);
  return ReaderOf(std::move(fd), entry).value_or(nullptr);
}

bool HasName(const UniqueFd& fd, const std::string& path) {
  struct stat held{};
  struct stat named{};
  return fstat(fd.get(), &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

// Waits for whoever is writing the file, unless they have stalled, as after Ctrl-Z.
enum class Turn { kTaken, kStalled, kNoLocks };
Turn AwaitTurn(const UniqueFd& fd) {
  constexpr time_t kPatienceSeconds = 10;
  while (flock(fd.get(), LOCK_EX | LOCK_NB) != 0) {
    struct stat status{};
    if (errno != EWOULDBLOCK || fstat(fd.get(), &status) != 0) return Turn::kNoLocks;
    if (std::abs(std::time(nullptr) - status.st_mtime) > kPatienceSeconds) return Turn::kStalled;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
  return Turn::kTaken;
}

// The file in which an entry is made, by one thread of one process at a time.
class Draft {
 public:
  explicit Draft(const Location& entry)
      : entry_(entry), path_(entry.text() + std::string(kUnfinished)) {
    std::error_code ignored;
    fs::create_directories(entry.Parent().text(), ignored);
    if (fs::exists(path_, ignored) && !fs::is_regular_file(path_, ignored)) RemoveEntry(path_);
    while (!fd_.valid()) {
      UniqueFd fd(open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
      if (!fd.valid()) return;
      const Turn turn = AwaitTurn(fd);
      // The holder before may have renamed or removed the file that this lock is on.
      if (!HasName(fd, path_)) continue;
      if (turn == Turn::kTaken) {
        fd_ = std::move(fd);
      } else if (turn == Turn::kNoLocks || unlink(path_.c_str()) != 0) {
        return;
      }
    }
  }

  ~Draft() {
    if (!usable()) return;
    if (HasName(fd_, path_)) unlink(path_.c_str());
    flock(fd_.get(), LOCK_UN);
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;

  bool usable() const { return fd_.valid(); }

  // Fills the file and makes it the entry. The reader is good even if the name could not be given.
  absl::StatusOr<std::unique_ptr<FileReader>> Publish(const DiskCache::Filler& fill) {
    if (ftruncate(fd_.get(), 0) != 0) return ErrnoError(path_, errno);
    FP_RETURN_IF_ERROR(fill(fd_.get()));
    if (HasName(fd_, path_)) {
      RemoveEntry(entry_.text());
      std::rename(path_.c_str(), entry_.text().c_str());
    }
    return ReaderOf(UniqueFd(fcntl(fd_.get(), F_DUPFD_CLOEXEC, 0)), entry_);
  }

 private:
  const Location entry_;
  const std::string path_;
  UniqueFd fd_;
};

absl::StatusOr<std::unique_ptr<FileReader>> FillTemporary(const DiskCache::Filler& fill) {
  FP_ASSIGN_OR_RETURN(const Location folder,
                      Location::Parse(GetEnvironment("TMPDIR").value_or("/tmp")));
  const auto with_remedy = [](const absl::Status& cause) {
    return absl::Status(cause.code(),
                        MessageOf(cause) + ". Point XDG_CACHE_HOME at a folder that has room");
  };
  std::string path = folder.Child("fleetprof-XXXXXX").text();
  UniqueFd fd(mkostemp(path.data(), O_CLOEXEC));
  if (!fd.valid()) {
    const int error = errno;
    return with_remedy(
        ErrnoError(fmt::format("neither the cache nor {} can hold a copy", folder.text()), error));
  }
  unlink(path.c_str());
  const absl::Status filled = fill(fd.get());
  if (!filled.ok()) return IsDiskFull(filled) ? with_remedy(filled) : filled;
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
      const UniqueFd fd(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
      if (fd.valid() && flock(fd.get(), LOCK_EX | LOCK_NB) == 0 && HasName(fd, path)) {
        RemoveEntry(path);
      }
    } else if (stat(path.c_str(), &status) == 0) {
      entries.push_back({status.st_mtim.tv_sec, static_cast<uint64_t>(status.st_size), path});
    }
  }
  return entries;
}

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
  absl::Status status = absl::ResourceExhaustedError(MessageOf(ErrnoError(
      fmt::format("cannot keep a copy of {} on this machine's disk", original.text()), error)));
  if (error == ENOSPC || error == EDQUOT) status.SetPayload(kDiskFull, absl::Cord());
  return status;
}

std::unique_ptr<FileReader> AsCopyOf(FileInfo original, std::unique_ptr<FileReader> entry) {
  original.size = entry->size();
  return std::make_unique<ForwardingReader>(std::move(original), std::move(entry));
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
        PrintToStderr("warning: FLEETPROF_CACHE_GB is not a number; using {}\n", gigabytes);
      }
    }
    return new DiskCache(home.value_or(Location()).Child(kFolderName), gigabytes * 1e9);
  }();
  return *cache;
}

absl::StatusOr<std::unique_ptr<FileReader>> DiskCache::Get(std::string_view identity,
                                                           const Filler& fill) {
  const Location entry = EntryOf(identity);
  const auto find = [&] { return OpenSealed(OpenEntry(entry), entry.Name()); };
  if (std::unique_ptr<FileReader> found = find()) return found;

  const auto fill_and_seal = [&](int fd) {
    FP_RETURN_IF_ERROR(fill(fd));
    FP_ASSIGN_OR_RETURN(const auto content,
                        ReaderOf(UniqueFd(fcntl(fd, F_DUPFD_CLOEXEC, 0)), entry));
    FP_ASSIGN_OR_RETURN(const std::string seal, SealFor(*content, entry.Name()));
    return WriteCopy(fd, content->size(), seal, entry);
  };
  for (const bool made_room : {false, true}) {
    // The disk may be smaller than the capacity, and then it is this cache that fills it.
    if (made_room) {
      const std::lock_guard lock(mutex_);
      Shrink(0);
    }
    Draft draft(entry);
    if (!draft.usable()) break;
    if (std::unique_ptr<FileReader> made_meanwhile = find()) return made_meanwhile;
    absl::StatusOr<std::unique_ptr<FileReader>> made = draft.Publish(fill_and_seal);
    if (IsDiskFull(made.status())) continue;
    if (!made.ok()) return made.status();
    Account((*made)->size());
    return WithoutSeal(*std::move(made));
  }
  return FillTemporary(fill);
}

void DiskCache::Keep(std::string_view identity, const Filler& fill) {
  Draft draft(EntryOf(identity));
  if (!draft.usable()) return;
  if (const auto made = draft.Publish(fill); made.ok()) Account((*made)->size());
}

std::unique_ptr<FileReader> DiskCache::Find(std::string_view identity) const {
  return OpenEntry(EntryOf(identity));
}

void DiskCache::Forget(std::string_view identity) const { RemoveEntry(EntryOf(identity).text()); }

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
  if (!used_ && std::uniform_int_distribution<uint64_t>(0, capacity_ / 1000)(chance_) >
                    std::max(added, kLeastOnDisk)) {
    return;
  }
  Shrink(capacity_);
}

void DiskCache::Shrink(uint64_t size) {
  std::vector<Entry> entries = Survey(folder_);
  uint64_t total = 0;
  for (const Entry& entry : entries) total += entry.size;
  // A cache that stayed full to the brim would be measured again for every entry added.
  const uint64_t low_mark = total > size ? size - size / 10 : size;
  std::ranges::sort(entries, std::greater(), &Entry::used);
  uint64_t kept = 0;
  for (const Entry& entry : entries) {
    if (kept + entry.size <= (kept == 0 ? size : low_mark)) {
      kept += entry.size;
    } else {
      // Those who have it open keep their bytes.
      RemoveEntry(entry.path);
    }
  }
  used_ = kept;
  added_since_measured_ = 0;
}

absl::StatusOr<std::string> BytesKeptOnDisk(
    const std::string& identity, const Location& about,
    const std::function<absl::StatusOr<std::string>()>& make) {
  FP_ASSIGN_OR_RETURN(const auto entry, DiskCache::Default().Get(identity, [&](int fd) {
    FP_ASSIGN_OR_RETURN(const std::string made, make());
    return WriteCopy(fd, 0, made, about);
  }));
  std::string kept(entry->size(), '\0');
  FP_RETURN_IF_ERROR(entry->ReadAt(0, kept));
  return kept;
}

}  // namespace fleetprof

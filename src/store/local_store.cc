#include "store/local_store.h"

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <chrono>
#include <cstdio>
#include <deque>
#include <set>
#include <system_error>

#include "base/parallel.h"
#include "base/unique_fd.h"
#include "store/confinement.h"
#include "store/pending_file.h"

namespace fleetprof {
namespace {

int64_t Nanoseconds(const timespec& time) {
  return time.tv_sec * int64_t{1'000'000'000} + time.tv_nsec;
}

FileInfo InfoOf(const Location& file, const struct stat& status) {
  // The change time catches a rewrite that restores the modification time, as `cp -p` does.
  return {.location = file,
          .size = static_cast<uint64_t>(status.st_size),
          .modified_unix_ns = Nanoseconds(status.st_mtim),
          .version = fmt::format("{}-{}-{}-{}", status.st_ino, status.st_size,
                                 Nanoseconds(status.st_mtim), Nanoseconds(status.st_ctim))};
}

absl::Status ReadError(const Location& location, int error_number) {
  return ErrnoError(fmt::format("cannot read {}", location.text()), error_number);
}

absl::Status OutsideError(const Location& location) {
  return absl::PermissionDeniedError(fmt::format("{} {}", location.text(), kLinkLeadsOutside));
}

absl::Status RequireRegularFile(const Location& file, const struct stat& status) {
  if (S_ISREG(status.st_mode)) return absl::OkStatus();
  if (S_ISDIR(status.st_mode)) return absl::NotFoundError(file.text() + " is a folder");
  return absl::FailedPreconditionError(file.text() +
                                       " is a pipe or a device: save the profile to a file first");
}

class LocalReader final : public FileReader {
 public:
  LocalReader(UniqueFd fd, FileInfo info) : fd_(std::move(fd)), info_(std::move(info)) {}

  const FileInfo& info() const override { return info_; }
  Permissions permissions() const override { return PermissionsOf(fd_.get()); }

  absl::Status ReadAt(uint64_t offset, std::span<char> out) const override {
    while (!out.empty()) {
      const ssize_t count = pread(fd_.get(), out.data(), out.size(), static_cast<off_t>(offset));
      if (count == 0) return Changed();
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) return ReadError(info_.location, errno);
      out = out.subspan(count);
      offset += count;
    }
    return absl::OkStatus();
  }

  // Ignores the change time: renaming or deleting an open file leaves its bytes as they were.
  absl::Status CheckUnchanged() const override {
    struct stat status{};
    if (fstat(fd_.get(), &status) != 0) return ReadError(info_.location, errno);
    const bool same = static_cast<uint64_t>(status.st_size) == info_.size &&
                      Nanoseconds(status.st_mtim) == info_.modified_unix_ns;
    return same ? absl::OkStatus() : Changed();
  }

 private:
  absl::Status Changed() const {
    return absl::AbortedError(info_.location.text() + " changed while it was being read");
  }

  UniqueFd fd_;
  FileInfo info_;
};

// What a folder holds that may matter to a listing.
struct FolderContents {
  struct Entry {
    Location place;
    unsigned char type;
    int error = 0;  // Of `status`, which a folder goes without.
    struct stat status{};
  };

  std::optional<std::pair<dev_t, ino_t>> identity;  // Once it is open.
  std::vector<Entry> entries;
  int error = 0;
};

FolderContents ReadFolder(const Location& folder, const Suffixes& suffixes) {
  const std::unique_ptr<DIR, int (*)(DIR*)> dir(opendir(folder.text().c_str()), closedir);
  struct stat status{};
  if (dir == nullptr || fstat(dirfd(dir.get()), &status) != 0) return {.error = errno};

  std::vector<std::pair<std::string, unsigned char>> names;
  while (true) {
    errno = 0;
    const dirent* entry = readdir(dir.get());
    if (entry == nullptr) break;
    const std::string_view name = entry->d_name;
    const bool irrelevant = entry->d_type == DT_REG && !HasAnySuffix(name, suffixes);
    if (name == "." || name == ".." || irrelevant || IsPartialName(name)) continue;
    names.emplace_back(name, entry->d_type);
  }
  FolderContents contents{.identity = {{status.st_dev, status.st_ino}}, .error = errno};
  std::ranges::sort(names);
  for (const auto& [name, type] : names) contents.entries.push_back({folder.Child(name), type});
  return contents;
}

// A mounted bucket or a network's file system answers each call after a round trip. Once listings
// are that slow, many are made at once. The order of the walk stays the same.
class FolderQueue {
 public:
  void Add(Location folder) { waiting_.push_back(std::move(folder)); }
  bool empty() const { return waiting_.empty(); }

  // `is_slow` is what the last listings showed, and is updated.
  std::pair<Location, FolderContents> Take(const Suffixes& suffixes, bool& is_slow) {
    if (read_.empty()) ReadAhead(suffixes, is_slow);
    std::pair taken(std::move(waiting_.front()), std::move(read_.front()));
    waiting_.pop_front();
    read_.pop_front();
    return taken;
  }

 private:
  void ReadAhead(const Suffixes& suffixes, bool& is_slow) {
    constexpr size_t kCallsAtOnce = 64;
    constexpr auto kSlow = std::chrono::milliseconds(1);
    read_.resize(is_slow ? std::min(waiting_.size(), 4 * kCallsAtOnce) : 1);
    std::atomic<bool> any_was_slow = false;
    ConcurrentFor(read_.size(), kCallsAtOnce, [&](size_t i) {
      const auto started = std::chrono::steady_clock::now();
      read_[i] = ReadFolder(waiting_[i], suffixes);
      if (std::chrono::steady_clock::now() - started > kSlow) any_was_slow = true;
    });
    is_slow = any_was_slow;

    std::vector<FolderContents::Entry*> unknown;
    for (FolderContents& contents : read_) {
      for (FolderContents::Entry& entry : contents.entries) {
        if (entry.type != DT_DIR) unknown.push_back(&entry);
      }
    }
    ConcurrentFor(unknown.size(), is_slow ? kCallsAtOnce : 1, [&](size_t i) {
      if (stat(unknown[i]->place.text().c_str(), &unknown[i]->status) != 0)
        unknown[i]->error = errno;
    });
  }

  std::deque<Location> waiting_;
  std::deque<FolderContents> read_;  // Beside the first of them.
};

class Walk {
 public:
  Walk(const Suffixes& suffixes, const Store::PageVisitor& on_page)
      : suffixes_(suffixes), on_page_(on_page) {}

  absl::Status Run(const Location& root) {
    folders_.Add(root);
    if (const int error = Visit(folders_.Take(suffixes_, is_slow_).second); error != 0)
      return ReadError(root, error);
    // Links come last, so that a folder that is also reachable as `latest` keeps its own name.
    while (wanted_ && (!folders_.empty() || !linked_folders_.empty())) {
      FolderQueue& queue = folders_.empty() ? linked_folders_ : folders_;
      const auto [folder, contents] = queue.Take(suffixes_, is_slow_);
      if (const int error = Visit(contents); error != 0 && error != ENOENT) {
        Deliver({.problems = {Unreadable(folder, error)}});
      }
    }
    return absl::OkStatus();
  }

 private:
  static Problem Unreadable(const Location& location, int error_number) {
    return {location.text(), "cannot be read: " + std::generic_category().message(error_number)};
  }

  void Deliver(ListPage page) { wanted_ = wanted_ && on_page_(std::move(page)); }

  // Returns 0 or an errno value.
  int Visit(const FolderContents& contents) {
    if (!contents.identity) return contents.error;
    if (!visited_.insert(*contents.identity).second) return 0;
    ListPage page;
    for (const FolderContents::Entry& entry : contents.entries) Examine(entry, page);
    Deliver(std::move(page));
    return contents.error;
  }

  void Examine(const FolderContents::Entry& found, ListPage& page) {
    const auto& [entry, type, error, status] = found;
    if (type == DT_DIR) return folders_.Add(entry);
    const bool wanted = HasAnySuffix(entry.Name(), suffixes_);
    if (error != 0) {
      if (wanted && error == ENOENT && type == DT_LNK) {
        page.problems.push_back({entry.text(), "is a link to a file that does not exist"});
      } else if (wanted && error != ENOENT) {
        page.problems.push_back(Unreadable(entry, error));
      }
    } else if (type != DT_REG && (wanted || S_ISDIR(status.st_mode)) && LeadsOutside(entry)) {
      page.problems.push_back({entry.text(), kLinkLeadsOutside});
    } else if (S_ISDIR(status.st_mode)) {
      (type == DT_LNK ? linked_folders_ : folders_).Add(entry);
    } else if (wanted && S_ISREG(status.st_mode)) {
      page.files.push_back(InfoOf(entry, status));
    } else if (wanted) {
      page.problems.push_back({entry.text(), "is a pipe or a device, not a file"});
    }
  }

  const Suffixes& suffixes_;
  const Store::PageVisitor& on_page_;
  bool wanted_ = true;
  bool is_slow_ = false;
  FolderQueue folders_;
  FolderQueue linked_folders_;
  std::set<std::pair<dev_t, ino_t>> visited_;
};

}  // namespace

absl::StatusOr<FileInfo> LocalStore::Stat(const Location& file) {
  struct stat status{};
  if (stat(file.text().c_str(), &status) != 0) return ReadError(file, errno);
  FP_RETURN_IF_ERROR(RequireRegularFile(file, status));
  return InfoOf(file, status);
}

absl::Status LocalStore::List(const Location& folder, const Suffixes& suffixes,
                              const Store::PageVisitor& on_page) {
  if (LeadsOutside(folder)) return OutsideError(folder);
  return Walk(suffixes, on_page).Run(folder);
}

absl::StatusOr<std::unique_ptr<FileReader>> ReaderOf(UniqueFd fd, const Location& location) {
  struct stat status{};
  if (!fd.valid() || fstat(fd.get(), &status) != 0) return ReadError(location, errno);
  FP_RETURN_IF_ERROR(RequireRegularFile(location, status));
  return std::make_unique<LocalReader>(std::move(fd), InfoOf(location, status));
}

absl::StatusOr<std::unique_ptr<FileReader>> LocalStore::Open(const Location& file) {
  // Non-blocking, or a pipe would hang here.
  UniqueFd fd(open(file.text().c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (fd.valid() && LedOutside(file, fd.get())) return OutsideError(file);
  return ReaderOf(std::move(fd), file);
}

absl::Status LocalStore::Write(const Location& file, const ByteSource& content,
                               IfExists if_exists) {
  if (LeadsOutside(file.Parent())) return OutsideError(file.Parent());
  FP_ASSIGN_OR_RETURN(PendingFile pending,
                      PendingFile::Start(file.Parent(), content.permissions()));
  FP_RETURN_IF_ERROR(
      content.ForEachBlock([&](std::string_view block) { return pending.Append(block); }));
  return pending.Publish(file.Name(), if_exists);
}

absl::Status LocalStore::Move(const Location& from, const Location& to) {
  if (LeadsOutside(to.Parent())) return OutsideError(to.Parent());
  FP_ASSIGN_OR_RETURN(const auto source, Open(from));
  if (MoveDurably(from, to).ok()) return absl::OkStatus();
  // Renaming fails into a new folder, across mounts, and out of another user's folder. In the last
  // case the original cannot be removed either, and the file is in place all the same.
  FP_RETURN_IF_ERROR(Write(to, *source, IfExists::kFail));
  Remove(from).IgnoreError();
  return absl::OkStatus();
}

absl::Status LocalStore::Remove(const Location& location) {
  if (std::remove(location.text().c_str()) == 0 || errno == ENOENT) return absl::OkStatus();
  return ErrnoError(fmt::format("cannot remove {}", location.text()), errno);
}

absl::StatusOr<std::string> LocalStore::Identity() {
  passwd user{};
  passwd* found = nullptr;
  std::array<char, 4096> text{};
  getpwuid_r(geteuid(), &user, text.data(), text.size(), &found);
  return fmt::format("the local user {} (uid {})", found ? user.pw_name : "with no name",
                     geteuid());
}

}  // namespace fleetprof

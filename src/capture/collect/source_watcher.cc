#include "capture/collect/source_watcher.h"

#include <poll.h>
#include <sys/inotify.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/open_file_limit.h"
#include "capture/collect/file_kinds.h"
#include "capture/write_probe.h"
#include "import/files/profile_names.h"
#include "store/archive/archive.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr int kWakeMilliseconds = 50;
constexpr uint32_t kNewEntries = IN_CREATE | IN_MOVED_TO;

std::optional<std::pair<dev_t, ino_t>> InodeOf(const Location& location) {
  struct stat status{};
  if (stat(location.text().c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

}  // namespace

SourceWatcher::SourceWatcher(Location root, Location excluded)
    : root_(std::move(root)),
      excluded_(std::move(excluded)),
      most_descriptors_(RaiseOpenFileLimit() / 2) {}

void SourceWatcher::Follow() {
  inotify_ = UniqueFd(inotify_init1(IN_CLOEXEC | IN_NONBLOCK));
  thread_ = std::jthread([this](const std::stop_token& stop) { Run(stop); });
}

std::vector<Problem> SourceWatcher::Finish() {
  thread_ = {};
  ReadAnnouncements();
  SearchAll();
  std::vector<Problem> problems = missed_;
  for (const auto& [place, message] : unreadable_) problems.push_back({place.text(), message});
  return problems;
}

std::vector<HeldFile> SourceWatcher::TakeFiles() {
  const std::lock_guard lock(mutex_);
  std::vector<HeldFile> files;
  files.reserve(untaken_.size());
  for (auto& [key, file] : untaken_) files.push_back(std::move(file));
  untaken_.clear();
  return files;
}

void SourceWatcher::Run(const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    // A folder's deletion is not announced while a file of it is held, so the root is looked up.
    if (!root_inode_ || root_inode_ != InodeOf(root_) || Clock::now() >= next_search_) SearchAll();
    pollfd announcements{.fd = inotify_.get(), .events = POLLIN};
    if (poll(&announcements, 1, kWakeMilliseconds) > 0) ReadAnnouncements();
  }
}

void SourceWatcher::ReadAnnouncements() {
  alignas(inotify_event) std::array<char, 64 << 10> buffer;
  const ssize_t size = read(inotify_.get(), buffer.data(), buffer.size());
  for (ssize_t offset = 0; offset < size;) {
    const auto* event = reinterpret_cast<const inotify_event*>(&buffer[offset]);
    offset += static_cast<ssize_t>(sizeof(inotify_event) + event->len);
    const auto folder = watched_.find(event->wd);
    if ((event->mask & IN_Q_OVERFLOW) != 0) next_search_ = {};
    if (folder == watched_.end()) continue;
    if ((event->mask & IN_IGNORED) != 0) {
      if (folder->second == root_) root_inode_.reset();
      watched_.erase(folder);
    } else if (event->len > 0 && !IsPartialName(event->name) && !IsSystemLitter(event->name)) {
      OnAnnounced(folder->second.Child(event->name), (event->mask & IN_ISDIR) != 0);
    }
  }
}

void SourceWatcher::OnAnnounced(const Location& entry, bool is_folder) {
  if (is_folder) return Search(entry);
  // Writers may make and remove scratch files in a session's folder.
  if (!Consider(entry) && KindOf(entry) == FileKind::kTrace && !versions_.contains(entry)) {
    missed_.push_back({entry.text(), "was deleted or renamed before it could be opened"});
  }
}

void SourceWatcher::SearchAll() {
  const Clock::time_point began = Clock::now();
  unreadable_.clear();
  // This watch only ends the wait when the root, or a folder on the way to it, is made.
  inotify_add_watch(inotify_.get(), NearestExisting(root_.Parent()).text().c_str(), kNewEntries);
  root_inode_ = InodeOf(root_);
  std::error_code error;
  const fs::file_type type = fs::status(root_.text(), error).type();
  if (type == fs::file_type::regular) {
    Consider(root_);
  } else if (type != fs::file_type::not_found) {
    Search(root_);
  }
  // A large tree is searched less often, to leave the job its processor and disk.
  next_search_ = Clock::now() + std::max<Clock::duration>(500ms, 20 * (Clock::now() - began));
}

void SourceWatcher::Search(const Location& top) {
  std::set<std::pair<dev_t, ino_t>> visited;
  std::deque<Location> folders = {top};
  // Links come last, so that a folder that is also reachable as `latest` keeps its own name.
  std::deque<Location> links;
  while (!folders.empty() || !links.empty()) {
    std::deque<Location>& queue = folders.empty() ? links : folders;
    const Location folder = std::move(queue.front());
    queue.pop_front();
    const auto inode = InodeOf(folder);
    // The excluded folder may be made at any moment, so it is looked up afresh.
    if (inode && (inode == InodeOf(excluded_) || !visited.insert(*inode).second)) continue;
    Visit(folder, folders, links);
  }
}

void SourceWatcher::Visit(const Location& folder, std::deque<Location>& folders,
                          std::deque<Location>& links) {
  // Watching before reading leaves no moment in which a new file would be missed by both.
  const int watch = inotify_add_watch(inotify_.get(), folder.text().c_str(), kNewEntries);
  if (watch >= 0) watched_[watch] = folder;

  std::error_code error;
  for (fs::directory_iterator entry(folder.text(), error), end; !error && entry != end;
       entry.increment(error)) {
    const Location child = folder.Child(entry->path().filename().native());
    if (IsPartialName(child.Name()) || IsSystemLitter(child.Name())) continue;
    if (std::error_code gone; entry->is_directory(gone)) {
      (entry->is_symlink(gone) ? links : folders).push_back(child);
    } else {
      Consider(child);
    }
  }
  if (error && error != std::errc::no_such_file_or_directory) {
    unreadable_[folder] = "cannot be read: " + error.message();
  }
}

bool SourceWatcher::Consider(const Location& file) {
  if (!KindOf(file)) return true;
  const absl::StatusOr<FileInfo> info = StoreFor(file).Stat(file);
  const auto known = versions_.find(file);
  if (info.ok() && known != versions_.end() && known->second == info->version) return true;

  const bool is_installed = IsAmongPackages(file.RelativeTo(root_)) && !IsProfileName(file.Name());
  if (info.ok() && (is_installed || !IsWorthShipping(*info))) {
    versions_[file] = info->version;
    return true;
  }

  // Nothing suggests that a job's short-lived JSON or archive is a loss.
  const bool needs_a_look = MayNameJsonTrace(file.Name()) || IsArchiveName(file.Name());
  if (!info.ok() && needs_a_look && !IsProfileName(file.Name())) return true;

  absl::StatusOr<HeldFile> held = HeldFile::Open(file, root_, most_descriptors_);
  if (absl::IsNotFound(held.status())) return false;
  if (!held.ok()) {
    unreadable_[file] = MessageOf(held.status());
    return true;
  }
  versions_[file] = info.ok() ? info->version : "";
  std::pair key(file, held->identity());
  const std::lock_guard lock(mutex_);
  untaken_.insert_or_assign(std::move(key), *std::move(held));
  return true;
}

}  // namespace fleetprof

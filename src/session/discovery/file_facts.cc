#include "session/discovery/file_facts.h"

#include "store/disk_cache.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

using WindowOrNone = absl::StatusOr<std::optional<CaptureWindow>>;

// Keeps a small answer on disk for the next command.
template <typename Plain, typename Make>
absl::StatusOr<Plain> KeptOnDisk(const std::string& identity, const Location& about,
                                 const Make& make) {
  FP_ASSIGN_OR_RETURN(const auto entry, DiskCache::Default().Get(identity, [&](int fd) {
    FP_ASSIGN_OR_RETURN(const Plain made, make());
    return WriteCopy(fd, 0, {reinterpret_cast<const char*>(&made), sizeof made}, about);
  }));
  Plain kept{};
  FP_RETURN_IF_ERROR(entry->ReadAt(0, {reinterpret_cast<char*>(&kept), sizeof kept}));
  return kept;
}

WindowOrNone ReadWindow(const FileInfo& file) {
  if (!file.location.InBucket()) return ReadCaptureWindow(file);
  constexpr CaptureWindow kDamaged{.start_unix_ns = -1};
  const auto read = [&]() -> absl::StatusOr<CaptureWindow> {
    const WindowOrNone window = ReadCaptureWindow(file);
    if (absl::IsDataLoss(window.status())) return kDamaged;
    if (!window.ok()) return window.status();
    return window->value_or(CaptureWindow());
  };
  FP_ASSIGN_OR_RETURN(const CaptureWindow window,
                      KeptOnDisk<CaptureWindow>(IdentityOf("window 2", file), file.location, read));
  if (window == kDamaged) return absl::DataLossError("its window cannot be found");
  if (window.start_unix_ns <= 0) return std::nullopt;
  return window;
}

absl::StatusOr<bool> CompareBytes(const FileInfo& a, const FileInfo& b) {
  const auto compare = [&]() -> absl::StatusOr<char> {
    FP_ASSIGN_OR_RETURN(const auto first, StoreFor(a.location).OpenListed(a));
    FP_ASSIGN_OR_RETURN(const auto second, StoreFor(b.location).OpenListed(b));
    if (first->size() != second->size()) return char{0};
    FP_ASSIGN_OR_RETURN(const bool equal, first->StartsWith(*second));
    return static_cast<char>(equal);
  };
  FP_ASSIGN_OR_RETURN(const char equal, KeptOnDisk<char>(IdentityOf(IdentityOf("equal 1", a), b),
                                                         a.location, compare));
  return equal != 0;
}

}  // namespace

template <typename Key, typename Answer, typename Read>
absl::StatusOr<Answer> FileFacts::Recall(std::map<Key, Known<Answer>>& known, const Key& key,
                                         const std::string& version, Reading reading,
                                         const Read& read) {
  constexpr auto kRetryAfter = std::chrono::seconds(30);
  const auto now = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  if (const auto found = known.find(key);
      found != known.end() && found->second.version == version) {
    const Known<Answer>& old = found->second;
    const bool is_final = old.answer.ok() || absl::IsDataLoss(old.answer.status());
    if (is_final || reading == Reading::kForbidden || now - old.read_at < kRetryAfter) {
      return old.answer;
    }
  }
  if (reading == Reading::kForbidden) return absl::UnknownError("it has not been read yet");
  lock.unlock();
  absl::StatusOr<Answer> answer = read();
  lock.lock();
  ++reads_;
  known[key] = {version, answer, now};
  return answer;
}

WindowOrNone FileFacts::WindowOf(const FileInfo& file, Reading reading) {
  return Recall(windows_, file.location, file.version, reading, [&] { return ReadWindow(file); });
}

WindowOrNone FileFacts::WindowOf(const ListedSession& folder, Reading reading) {
  constexpr int kMostTries = 4;
  WindowOrNone best = absl::DataLossError("it has no file with content");
  int tries = 0;
  for (const HostFile& host : folder.files) {
    if (host.file.size == 0) continue;
    WindowOrNone window = WindowOf(host.file, reading);
    if (window.ok() && *window) return window;
    // The other files are from the same profiler, or in the same bucket that does not answer.
    if (window.ok() || absl::IsUnavailable(window.status())) return window;
    if (absl::IsDataLoss(best.status())) best = std::move(window);
    if (++tries == kMostTries) break;
  }
  return best;
}

bool FileFacts::HaveEqualBytes(const FileInfo& a, const FileInfo& b, Reading reading) {
  return Recall(equalities_, std::pair(a.location, b.location), a.version + "\n" + b.version,
                reading, [&] { return CompareBytes(a, b); })
      .value_or(false);
}

size_t FileFacts::reads() const {
  const std::lock_guard lock(mutex_);
  return reads_;
}

void FileFacts::ForgetWhatIsNotIn(std::span<const ListedSession> folders) {
  size_t listed = 0;
  for (const ListedSession& folder : folders) listed += folder.files.size();
  const std::lock_guard lock(mutex_);
  if (windows_.size() <= 2 * listed) return;
  decltype(windows_) kept;
  for (const ListedSession& folder : folders) {
    for (const HostFile& host : folder.files) kept.insert(windows_.extract(host.file.location));
  }
  windows_ = std::move(kept);
  std::erase_if(equalities_,
                [&](const auto& each) { return !windows_.contains(each.first.first); });
}

}  // namespace fleetprof

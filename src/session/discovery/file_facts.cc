#include "session/discovery/file_facts.h"

#include "import/files/profile_names.h"
#include "import/files/profile_window.h"
#include "import/files/trace_names.h"
#include "session/discovery/kept_on_disk.h"
#include "store/archive/archive.h"
#include "store/disk_cache.h"

namespace fleetprof {
namespace {

using WindowOrNone = absl::StatusOr<std::optional<CaptureWindow>>;

// Otherwise the disk cache is no quicker than the file.
bool IsSlowToOpen(const FileInfo& file) {
  return file.location.InBucket() || file.archive != nullptr;
}

absl::StatusOr<JsonContents> ReadContents(const FileInfo& file, OutlineDepth depth) {
  constexpr uint64_t kSmallestTrace = 64;
  const std::string_view name = file.location.Name();
  if (file.size == 0) return JsonContents();
  if (file.size < kSmallestTrace && !IsPackedName(name) && !SuggestsProfile(name)) {
    return JsonContents{JsonContents::Kind::kOtherJson};
  }
  return IsSlowToOpen(file) || depth == OutlineDepth::kWhole ? JsonContentsKeptOnDisk(file, depth)
                                                             : ReadJsonContents(file, depth);
}

WindowOrNone ReadWindow(const FileInfo& file) {
  if (!IsSlowToOpen(file) && !IsPackedName(file.location.Name())) return ReadProfileWindow(file);
  constexpr CaptureWindow kDamaged{.start_unix_ns = -1};
  const auto read = [&]() -> absl::StatusOr<CaptureWindow> {
    const WindowOrNone window = ReadProfileWindow(file);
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
    FP_ASSIGN_OR_RETURN(const auto first, OpenListed(a));
    FP_ASSIGN_OR_RETURN(const auto second, OpenListed(b));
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

absl::StatusOr<JsonContents> FileFacts::ContentsOf(const FileInfo& file, OutlineDepth depth,
                                                   Reading reading) {
  auto& known = depth == OutlineDepth::kHead ? heads_ : wholes_;
  if (reading == Reading::kForbidden) {
    const std::lock_guard lock(mutex_);
    if (const auto found = known.find(file.location); found != known.end())
      return found->second.answer;
  }
  return Recall(known, file.location, file.version, reading,
                [&] { return ReadContents(file, depth); });
}

WindowOrNone FileFacts::WindowOfTrace(const FileInfo& file, Reading reading) {
  FP_ASSIGN_OR_RETURN(JsonContents contents, ContentsOf(file, OutlineDepth::kHead, reading));
  const TraceOutline& outline = contents.outline;
  if (outline.first_ns && !outline.is_dated && !outline.is_complete) {
    FP_ASSIGN_OR_RETURN(contents, ContentsOf(file, OutlineDepth::kWhole, reading));
  }
  if (outline.is_dated && outline.first_ns) {
    return CaptureWindow{*outline.first_ns, outline.is_complete ? outline.last_ns.value_or(0) : 0};
  }
  const auto exported = SplitWorkerAndTime(StemOf(file.location.Name())).exported_unix_ns;
  if (exported) return CaptureWindow{*exported};
  if (contents.kind == JsonContents::Kind::kTrace && !outline.is_cut) return std::nullopt;
  return absl::DataLossError("it is cut off or damaged");
}

WindowOrNone FileFacts::WindowOf(const FileInfo& file, Reading reading) {
  if (MayNameJsonTrace(file.location.Name())) return WindowOfTrace(file, reading);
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
    // XLA's JSON has no time, though the XSpace of another host may.
    if (window.ok() && !folder.is_of_files && MayNameJsonTrace(host.file.location.Name())) {
      best = std::move(window);
      continue;
    }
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

void FileFacts::ForgetWhatIsNotIn(std::span<const FileInfo> files) {
  const std::lock_guard lock(mutex_);
  if (windows_.size() + heads_.size() <= 2 * files.size()) return;
  std::set<Location> listed;
  for (const FileInfo& file : files) listed.insert(file.location);
  const auto is_gone = [&](const auto& each) { return !listed.contains(each.first); };
  std::erase_if(windows_, is_gone);
  std::erase_if(heads_, is_gone);
  std::erase_if(wholes_, is_gone);
  std::erase_if(equalities_, [&](const auto& each) { return is_gone(each.first); });
}

}  // namespace fleetprof

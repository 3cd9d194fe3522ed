#include "catalog/merging.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <numeric>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "store/disk_cache.h"
#include "store/profile_names.h"

namespace fleetprof {
namespace {

using namespace std::chrono_literals;
using Hosts = std::set<std::string>;

// Windows this far apart may have overlapped by true time.
constexpr int64_t kClockSlackNs = 100'000'000;
constexpr auto kRetryAfter = 30s;

// As in session_2026_12_25_10_00_00.
bool EndsInTime(std::string_view name) {
  constexpr std::string_view kShape = "0000_00_00_00_00_00";
  if (name.size() < kShape.size()) return false;
  return std::ranges::equal(name.substr(name.size() - kShape.size()), kShape, {},
                            [](char c) { return c >= '0' && c <= '9' ? '0' : c; });
}

Hosts HostsOf(const Session& folder) {
  Hosts hosts;
  for (const HostFile& host : folder.files) hosts.insert(HostNameOf(host.file.location));
  return hosts;
}

bool AreDisjoint(const Hosts& a, const Hosts& b) {
  const auto& [fewer, more] = a.size() < b.size() ? std::tie(a, b) : std::tie(b, a);
  return std::ranges::none_of(fewer, [&all = more](const auto& h) { return all.contains(h); });
}

// For each run, the indices of the folders that share no host with some other.
std::vector<std::vector<size_t>> Candidates(const Listing& listing) {
  std::map<Location, std::map<Hosts, std::vector<size_t>>> runs;
  for (size_t i = 0; i < listing.sessions.size(); ++i) {
    const Session& folder = listing.sessions[i];
    // Any other siblings may as well be two experiments that ran side by side.
    if (IsInProfileFolder(folder.location) || EndsInTime(folder.location.Name())) {
      runs[folder.location.Parent()][HostsOf(folder)].push_back(i);
    }
  }
  std::vector<std::vector<size_t>> candidates;
  for (const auto& [run, by_hosts] : runs) {
    std::vector<size_t> of_run;
    for (const auto& group : by_hosts) {
      const auto could_join = [&](const auto& other) {
        return AreDisjoint(group.first, other.first);
      };
      if (std::ranges::any_of(by_hosts, could_join)) {
        of_run.insert(of_run.end(), group.second.begin(), group.second.end());
      }
    }
    if (!of_run.empty()) candidates.push_back(std::move(of_run));
  }
  return candidates;
}

// The files of a folder were captured together, so the first of these with a window speaks for all.
std::vector<const FileInfo*> Witnesses(const Session& folder) {
  constexpr size_t kMostWitnesses = 4;
  std::vector<const FileInfo*> files;
  for (const HostFile& host : folder.files) {
    if (host.file.size > 0 && files.size() < kMostWitnesses) files.push_back(&host.file);
  }
  return files;
}

absl::StatusOr<std::optional<CaptureWindow>> ReadInPlace(const FileInfo& file) {
  FP_ASSIGN_OR_RETURN(const auto reader, StoreFor(file.location).OpenInPlace(file));
  absl::StatusOr<std::optional<CaptureWindow>> window = ReadCaptureWindow(*reader);
  if (absl::IsUnimplemented(window.status())) return std::nullopt;
  return window;
}

// An object's window takes several requests, so it is kept on disk for the next command.
absl::StatusOr<std::optional<CaptureWindow>> ReadWindow(const FileInfo& file) {
  if (!file.location.InBucket()) return ReadInPlace(file);
  FP_ASSIGN_OR_RETURN(
      const auto entry, DiskCache::Default().Get(IdentityOf("window 1", file), [&](int fd) {
        FP_ASSIGN_OR_RETURN(const std::optional<CaptureWindow> read, ReadInPlace(file));
        const CaptureWindow kept = read.value_or(CaptureWindow());
        return WriteCopy(fd, 0, {reinterpret_cast<const char*>(&kept), sizeof kept}, file.location);
      }));
  CaptureWindow window;
  FP_RETURN_IF_ERROR(entry->ReadAt(0, {reinterpret_cast<char*>(&window), sizeof window}));
  if (window.start_unix_ns <= 0 || window.stop_unix_ns < window.start_unix_ns) return std::nullopt;
  return window;
}

struct Timed {
  Session* folder;
  CaptureWindow window;
};

struct Overlap {
  double share;  // Of the time that the two windows span; below 0 if there is a gap.
  size_t first;
  size_t second;
};

// The pairs that overlap, best first. `folders` is in the order of their starts.
std::vector<Overlap> Overlaps(const std::vector<Timed>& folders) {
  std::vector<Overlap> overlaps;
  for (size_t i = 0; i < folders.size(); ++i) {
    const CaptureWindow& a = folders[i].window;
    for (size_t j = i + 1; j < folders.size(); ++j) {
      const CaptureWindow& b = folders[j].window;
      if (b.start_unix_ns - a.stop_unix_ns > kClockSlackNs) break;
      const auto [first_stop, last_stop] = std::minmax(a.stop_unix_ns, b.stop_unix_ns);
      const auto shared = static_cast<double>(first_stop - b.start_unix_ns);
      overlaps.push_back({shared / static_cast<double>(last_stop - a.start_unix_ns + 1), i, j});
    }
  }
  std::ranges::stable_sort(overlaps, std::greater(), &Overlap::share);
  return overlaps;
}

// Joins the best overlaps first, so that of two captures in a row each keeps its own folders.
std::vector<std::vector<Session*>> Groups(std::vector<Timed> folders) {
  std::ranges::sort(folders, [](const Timed& a, const Timed& b) {
    return std::tie(a.window.start_unix_ns, a.folder->location) <
           std::tie(b.window.start_unix_ns, b.folder->location);
  });
  std::vector<size_t> leader(folders.size());
  std::iota(leader.begin(), leader.end(), 0);
  const auto leader_of = [&](size_t i) {
    while (leader[i] != i) i = leader[i] = leader[leader[i]];
    return i;
  };
  std::vector<Hosts> hosts;
  hosts.reserve(folders.size());
  for (const Timed& timed : folders) hosts.push_back(HostsOf(*timed.folder));

  for (const Overlap& overlap : Overlaps(folders)) {
    const size_t a = leader_of(overlap.first);
    const size_t b = leader_of(overlap.second);
    if (a == b || !AreDisjoint(hosts[a], hosts[b])) continue;
    hosts[a].merge(hosts[b]);
    leader[b] = a;
  }
  std::vector<std::vector<Session*>> groups(folders.size());
  for (size_t i = 0; i < folders.size(); ++i) groups[leader_of(i)].push_back(folders[i].folder);
  return groups;
}

// Leaves the merged session in the first folder by name, and the others with no files.
void Join(std::vector<Session*> group) {
  std::ranges::sort(group, NaturalLess, [](const Session* each) { return each->location.Name(); });
  std::vector<Session> members;
  members.reserve(group.size());
  for (Session* folder : group) members.push_back(std::exchange(*folder, {}));
  Session& merged = *group.front() = Combine(members);
  merged.name = members.front().name;
  for (const Session& member : members)
    merged.merged_from.push_back({member.name, member.location});
}

}  // namespace

bool FolderMerger::ReadWindows(const Listing& folders, const std::function<bool()>& wanted) {
  const auto is_settled = [&](const Session& folder) {
    for (const FileInfo* file : Witnesses(folder)) {
      const std::optional<Known> known = Find(*file);
      if (!known || !known->window.ok()) return false;
      if (*known->window) break;
    }
    return true;
  };
  std::vector<size_t> unread;
  for (const std::vector<size_t>& run : Candidates(folders)) {
    std::ranges::copy_if(run, std::back_inserter(unread),
                         [&](size_t i) { return !is_settled(folders.sessions[i]); });
  }
  if (unread.empty()) return false;
  std::ranges::sort(unread);  // The newest first.

  constexpr size_t kReadsAtOnce = 32;
  const bool in_bucket = folders.sessions.front().location.InBucket();
  std::atomic<bool> read = false;
  ConcurrentFor(unread.size(), in_bucket ? kReadsAtOnce : ThreadCount(), [&](size_t i) {
    if ((!wanted || wanted()) && ReadWindowOf(folders.sessions[unread[i]])) read = true;
  });
  return read;
}

Listing FolderMerger::Merge(const Location& root, Listing folders) const {
  for (const std::vector<size_t>& run : Candidates(folders)) {
    std::vector<Timed> timed;
    for (const size_t i : run) {
      Session& folder = folders.sessions[i];
      if (const auto window = WindowOf(folder, folders.problems))
        timed.push_back({&folder, *window});
    }
    for (std::vector<Session*>& group : Groups(std::move(timed))) {
      if (group.size() > 1) Join(std::move(group));
    }
  }
  std::erase_if(folders.sessions, [&](const Session& session) {
    return std::ranges::none_of(
        session.files, [&](const HostFile& host) { return host.file.location.IsWithin(root); });
  });
  SortNewestFirst(folders.sessions);
  return folders;
}

void FolderMerger::ForgetWhatIsNotIn(const Listing& folders) {
  size_t listed = 0;
  for (const Session& folder : folders.sessions) listed += folder.files.size();
  const std::lock_guard lock(mutex_);
  if (known_.size() <= 2 * listed) return;
  std::map<Location, Known> kept;
  for (const Session& folder : folders.sessions) {
    for (const HostFile& host : folder.files) kept.insert(known_.extract(host.file.location));
  }
  known_ = std::move(kept);
}

std::optional<FolderMerger::Known> FolderMerger::Find(const FileInfo& file) const {
  const std::lock_guard lock(mutex_);
  const auto known = known_.find(file.location);
  if (known == known_.end() || known->second.version != file.version) return std::nullopt;
  return known->second;
}

bool FolderMerger::ReadWindowOf(const Session& folder) {
  bool read = false;
  for (const FileInfo* file : Witnesses(folder)) {
    const auto now = std::chrono::steady_clock::now();
    std::optional<Known> known = Find(*file);
    if (!known || (!known->window.ok() && now - known->read_at > kRetryAfter)) {
      known = {file->version, ReadWindow(*file), now};
      read = true;
      const std::lock_guard lock(mutex_);
      known_[file->location] = *known;
    }
    if (known->window.ok() ? known->window->has_value()
                           : absl::IsUnavailable(known->window.status()))
      break;
  }
  return read;
}

std::optional<CaptureWindow> FolderMerger::WindowOf(const Session& folder,
                                                    std::vector<Problem>& problems) const {
  absl::Status failure;
  for (const FileInfo* file : Witnesses(folder)) {
    const std::optional<Known> known = Find(*file);
    if (!known) break;
    if (known->window.ok() && *known->window) return *known->window;
    failure.Update(known->window.status());
  }
  if (!failure.ok()) {
    problems.push_back({folder.location.text(),
                        fmt::format("not merged, since its capture window could not be read: {}",
                                    MessageOf(failure)),
                        Problem::Severity::kWarning});
  }
  return std::nullopt;
}

}  // namespace fleetprof

#include "session/discovery/merging.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <set>

#include "base/text.h"
#include "session/discovery/rank_folders.h"

namespace fleetprof {
namespace {

// Ranks of one machine write files of one name, so a host is known by its rank too.
using Hosts = std::set<std::string>;

// How far from the others the folder of a rank with no readable window may seem to have begun.
constexpr int64_t kGuessSlackNs = 2'000'000'000;

bool AreDisjoint(const Hosts& a, const Hosts& b) {
  const auto& [fewer, more] = a.size() < b.size() ? std::tie(a, b) : std::tie(b, a);
  return std::ranges::none_of(fewer, [&all = more](const auto& h) { return all.contains(h); });
}

struct Candidate {
  size_t index;
  bool has_rank;
  Hosts hosts;
};

// Folders that have one layout, and that each share no host with some other.
std::vector<std::vector<Candidate>> CandidatesByLayout(std::span<const ListedSession> folders,
                                                       const Location& root) {
  std::vector<std::optional<FolderLayout>> layouts;
  std::set<std::string> with_first_rank;
  for (const ListedSession& folder : folders) {
    const auto& layout = layouts.emplace_back(LayoutOf(folder, root));
    if (layout && layout->is_first_rank) with_first_rank.insert(layout->shared);
  }
  std::map<std::string, std::map<Hosts, std::vector<size_t>>> by_layout;
  for (size_t i = 0; i < folders.size(); ++i) {
    if (!layouts[i]) continue;
    const auto& [shared, rank, is_first_rank] = *layouts[i];
    Hosts hosts;
    for (const HostFile& host : folders[i].files) hosts.insert(rank + host.host);
    if (hosts.empty()) hosts.insert(rank);
    by_layout[with_first_rank.contains(shared) ? shared : shared + rank][hosts].push_back(i);
  }
  std::vector<std::vector<Candidate>> candidates;
  for (const auto& [layout, by_hosts] : by_layout) {
    std::vector<Candidate> alike;
    for (const auto& group : by_hosts) {
      const auto could_join = [&](const auto& other) {
        return AreDisjoint(group.first, other.first);
      };
      if (std::ranges::none_of(by_hosts, could_join)) continue;
      for (const size_t i : group.second) {
        alike.push_back({i, !layouts[i]->rank.empty(), group.first});
      }
    }
    if (!alike.empty()) candidates.push_back(std::move(alike));
  }
  return candidates;
}

struct Timed {
  ListedSession* folder;
  CaptureWindow window;
  Hosts hosts;
};

// A rank whose file is cut off belongs to its capture all the same, where it is then reported.
std::optional<CaptureWindow> WindowToMergeBy(const ListedSession& folder, bool has_rank) {
  if (folder.window && folder.window->has_stop()) return folder.window;
  if (!has_rank) return std::nullopt;
  return CaptureWindow{folder.recency - kGuessSlackNs, folder.recency + kGuessSlackNs};
}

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
      if (!MayOverlap(a, b)) break;
      const auto [first_stop, last_stop] = std::minmax(a.stop_unix_ns, b.stop_unix_ns);
      const auto shared = static_cast<double>(first_stop - b.start_unix_ns);
      overlaps.push_back({shared / static_cast<double>(last_stop - a.start_unix_ns + 1), i, j});
    }
  }
  std::ranges::stable_sort(overlaps, std::greater(), &Overlap::share);
  return overlaps;
}

// Joins the best overlaps first, so that of two captures in a row each keeps its own folders.
std::vector<std::vector<ListedSession*>> Groups(std::vector<Timed> folders) {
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

  for (const Overlap& overlap : Overlaps(folders)) {
    const size_t a = leader_of(overlap.first);
    const size_t b = leader_of(overlap.second);
    if (a == b || !AreDisjoint(folders[a].hosts, folders[b].hosts)) continue;
    folders[a].hosts.merge(folders[b].hosts);
    leader[b] = a;
  }
  std::vector<std::vector<ListedSession*>> groups(folders.size());
  for (size_t i = 0; i < folders.size(); ++i) groups[leader_of(i)].push_back(folders[i].folder);
  return groups;
}

// Leaves the merged session in the first folder by name, and the others with no name.
void Join(std::vector<ListedSession*> group) {
  std::ranges::sort(group, NaturalLess,
                    [](const ListedSession* each) -> auto& { return each->location.text(); });
  std::vector<ListedSession> members;
  members.reserve(group.size());
  for (ListedSession* folder : group) {
    for (Problem& problem : folder->problems) problem.file = folder->name + "/" + problem.file;
    members.push_back(std::exchange(*folder, {}));
  }
  ListedSession& merged = *group.front() = Combine(members);
  merged.name = members.front().name;
  const ListedSession& latest =
      *std::ranges::max_element(members, {}, [](const ListedSession& member) {
        return std::pair(member.window.has_value(), member.recency);
      });
  merged.window = latest.window;
  merged.captured_unix_ns = latest.captured_unix_ns;
  merged.recency = latest.recency;
  for (const ListedSession& member : members) {
    merged.merged_from.push_back({member.name, member.location});
  }
}

}  // namespace

std::vector<size_t> MergeCandidates(std::span<const ListedSession> folders, const Location& root) {
  std::vector<size_t> indices;
  for (const std::vector<Candidate>& alike : CandidatesByLayout(folders, root)) {
    for (const Candidate& candidate : alike) indices.push_back(candidate.index);
  }
  return indices;
}

void MergeFolders(std::vector<ListedSession>& folders, const Location& root, FileFacts& facts,
                  std::vector<Problem>& problems) {
  for (std::vector<Candidate>& alike : CandidatesByLayout(folders, root)) {
    std::vector<Timed> timed;
    for (Candidate& candidate : alike) {
      ListedSession& folder = folders[candidate.index];
      const absl::Status read = facts.WindowOf(folder, FileFacts::Reading::kForbidden).status();
      if (absl::IsUnknown(read)) continue;
      if (const auto window = WindowToMergeBy(folder, candidate.has_rank)) {
        timed.push_back({&folder, *window, std::move(candidate.hosts)});
      } else if (!read.ok() && !absl::IsDataLoss(read)) {
        problems.push_back(
            {folder.location.text(),
             fmt::format("not merged, since its capture window could not be read: {}",
                         MessageOf(read)),
             Problem::Severity::kWarning});
      }
    }
    for (std::vector<ListedSession*>& group : Groups(std::move(timed))) {
      if (group.size() > 1) Join(std::move(group));
    }
  }
  std::erase_if(folders, [](const ListedSession& folder) { return folder.name.empty(); });
}

}  // namespace fleetprof

#include "session/discovery/merging.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "session/discovery/overlaps.h"
#include "session/discovery/rank_folders.h"

namespace fleetprof {
namespace {

// How far from the others the folder of a rank with no readable window may seem to have begun.
constexpr int64_t kGuessSlackNs = 2'000'000'000;

struct Candidate {
  size_t index;
  bool has_rank;
  // Ranks of one machine write files of one name, so a host is known by its rank too.
  HostSet hosts;
};

// Folders that have one layout, and that each share no host with some other.
std::vector<std::vector<Candidate>> CandidatesByLayout(std::span<const ListedSession> folders,
                                                       const Location& root) {
  std::vector<std::optional<FolderLayout>> layouts;
  std::set<std::string> with_first_rank;
  for (const ListedSession& folder : folders) {
    std::vector<std::string_view> hosts;
    for (const HostFile& host : folder.files) hosts.push_back(host.host);
    const auto& layout = layouts.emplace_back(
        folder.is_of_files ? std::nullopt
                           : LayoutOf(folder.location, hosts, Ranks::kUnknown, root));
    if (layout && layout->is_first_rank) with_first_rank.insert(layout->shared);
  }
  std::map<std::string, std::map<HostSet, std::vector<size_t>>> by_layout;
  for (size_t i = 0; i < folders.size(); ++i) {
    if (!layouts[i]) continue;
    const auto& [shared, rank, is_first_rank] = *layouts[i];
    HostSet hosts;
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

// A rank whose file is cut off belongs to its capture all the same, where it is then reported.
std::optional<CaptureWindow> WindowToMergeBy(const ListedSession& folder, bool has_rank) {
  if (folder.window && folder.window->has_stop()) return folder.window;
  if (!has_rank) return std::nullopt;
  return CaptureWindow{folder.recency - kGuessSlackNs, folder.recency + kGuessSlackNs};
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
    std::vector<TimedHosts> timed;
    std::vector<ListedSession*> members;
    std::ranges::sort(alike, {},
                      [&](const Candidate& each) -> auto& { return folders[each.index].location; });
    for (Candidate& candidate : alike) {
      ListedSession& folder = folders[candidate.index];
      const absl::Status read = facts.WindowOf(folder, FileFacts::Reading::kForbidden).status();
      if (absl::IsUnknown(read)) continue;
      if (const auto window = WindowToMergeBy(folder, candidate.has_rank)) {
        timed.push_back({*window, std::move(candidate.hosts)});
        members.push_back(&folder);
      } else if (!read.ok() && !absl::IsDataLoss(read)) {
        problems.push_back(
            {folder.location.text(),
             fmt::format("not merged, since its capture window could not be read: {}",
                         MessageOf(read)),
             Problem::Severity::kWarning});
      }
    }
    for (const std::vector<size_t>& indices : GroupByOverlap(std::move(timed))) {
      std::vector<ListedSession*> group;
      for (const size_t i : indices) group.push_back(members[i]);
      if (group.size() > 1) Join(std::move(group));
    }
  }
  std::erase_if(folders, [](const ListedSession& folder) { return folder.name.empty(); });
}

}  // namespace fleetprof

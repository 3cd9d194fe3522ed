#include "session/discovery/discovery.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "base/time.h"
#include "import/files/profile_names.h"
#include "session/discovery/copies.h"
#include "session/discovery/dating.h"
#include "session/discovery/host_names.h"
#include "session/discovery/merging.h"
#include "session/discovery/sampling.h"
#include "session/discovery/session_names.h"
#include "session/discovery/trace_sessions.h"
#include "store/archive/archive.h"

namespace fleetprof {
namespace {

// Adds a problem for each file that looks like a profile and tells something that `folder`'s
// profiles do not.
void NoteUnreadFiles(const std::vector<FileInfo>& files, ListedSession& folder) {
  std::set<std::string> hosts;
  for (const HostFile& host : folder.files) hosts.insert(HostNameOf(host.file.location));
  for (const FileInfo& file : files) {
    const UnreadForm form = UnreadFormOf(file.location.Name()).value();
    const bool is_read_otherwise = hosts.contains(ToValidUtf8(form.host));
    const bool host_is_missing = form.is_xspace && !is_read_otherwise;
    folder.problems.push_back(
        {std::string(file.location.Name()), fmt::format("not read: {}", form.why),
         host_is_missing ? Problem::Severity::kError : Problem::Severity::kWarning});
    folder.recency = std::max(folder.recency, file.modified_unix_ns);
  }
}

// One warning stands for all, since a folder of another profiler's may hold thousands.
Problem WarningAboutUnreadFolder(const ListedSession& folder) {
  const Problem& first = folder.problems.front();
  const size_t more = folder.problems.size() - 1;
  return {folder.location.Child(first.file).text(),
          first.message +
              (more > 0 ? fmt::format(" (nor {} beside it)", CountOf(more, "more file")) : ""),
          Problem::Severity::kWarning};
}

// Gives a problem of the search to the folder of the capture that it concerns, if there is one.
void AssignProblem(const Problem& problem, const Location& place,
                   std::map<Location, ListedSession>& by_folder) {
  if (problem.severity != Problem::Severity::kError) return;
  const bool is_profile = IsProfileName(problem.file);
  if (!is_profile && !IsInProfileFolder(place)) return;
  ListedSession& folder = by_folder[is_profile ? place.Parent() : place];
  folder.problems.push_back({std::string(place.Name()), problem.message});
  folder.recency = UnixNowNs();  // Nothing shows that it is older.
}

// An archive that only wraps a profile, as host.xplane.pb.zip does, is no folder.
Location FolderOfFile(const FileInfo& file, const Location& root) {
  const Location& stored = StoredFileOf(file).location;
  std::string_view wrapped = stored.Name();
  wrapped.remove_suffix(ArchiveSuffixOf(wrapped).size());
  const bool is_wrapper = StemOf(wrapped) != wrapped && stored.Parent().IsWithin(root);
  return (is_wrapper ? stored : file.location).Parent();
}

// Of w0.xplane.pb and w0.xplane.pb.gz, only the first is read.
void DropPackedTwins(ListedSession& folder) {
  std::ranges::stable_sort(folder.files, {},
                           [](const HostFile& host) { return host.file.location.text().size(); });
  std::map<std::string, std::string> first_by_unpacked_name;
  std::erase_if(folder.files, [&](const HostFile& host) {
    const std::string name(host.file.location.Name());
    const std::string unpacked = IsPackedName(name) ? name.substr(0, name.rfind('.')) : name;
    const auto [first, is_new] = first_by_unpacked_name.emplace(unpacked, name);
    if (!is_new) folder.problems.push_back(CopyWarning(name, first->second));
    return !is_new;
  });
}

// More of a session's hosts may lie beyond the place where its archive breaks off.
void NoteDamagedArchives(ListedSession& session, const std::vector<Problem>& problems) {
  std::set<Location> archives;
  for (const HostFile& host : session.files) {
    if (host.file.archive != nullptr) archives.insert(host.file.archive->file().location);
  }
  for (const Location& archive : archives) {
    const auto damage = std::ranges::find(problems, archive.text(), &Problem::file);
    if (damage == problems.end()) continue;
    session.problems.push_back({std::string(archive.Name()), damage->message});
  }
}

}  // namespace

FoundFolders Arrange(const Location& searched, ListPage found) {
  const bool is_file = found.files.size() == 1 && found.files[0].location == searched;
  FoundFolders arranged{.root = searched, .root_is_file = is_file};
  const Location root = arranged.top();
  const auto path_of = [&](const Location& place) {
    return place.IsWithin(root) ? place.RelativeTo(root) : place.Name();
  };
  const auto is_litter = [&](const Location& place) {
    return !is_file && IsSystemLitter(path_of(place));
  };
  std::map<Location, ListedSession> by_folder;
  std::map<Location, std::vector<FileInfo>> unread;
  for (FileInfo& file : found.files) {
    const std::string_view name = file.location.Name();
    const Location folder = FolderOfFile(file, root);
    if (is_litter(file.location)) continue;
    if (IsXSpaceName(name)) {
      by_folder[folder].files.push_back({.file = std::move(file)});
    } else if (is_file || (MayNameJsonTrace(name) && !IsAmongPackages(path_of(folder)))) {
      arranged.json_files.push_back({std::move(file), folder});
    } else if (name == kIndexMark) {
      arranged.indexed.insert(folder);
    } else if (UnreadFormOf(name)) {
      unread[folder].push_back(std::move(file));
    }
  }
  for (const auto& [place, files] : unread) {
    ListedSession& folder = by_folder[place];
    folder.location = place;
    NoteUnreadFiles(files, folder);
    if (folder.files.empty() && place.IsWithin(root)) {
      arranged.problems.push_back(WarningAboutUnreadFolder(folder));
    }
  }
  for (Problem& problem : found.problems) {
    if (const absl::StatusOr<Location> place = Location::Parse(problem.file); place.ok()) {
      if (is_litter(*place)) continue;
      AssignProblem(problem, *place, by_folder);
    }
    arranged.problems.push_back(std::move(problem));
  }

  for (auto& [place, folder] : by_folder) {
    // An export, or another profiler's file, may lie anywhere and is no capture.
    const bool is_capture =
        !folder.files.empty() || IsInProfileFolder(place) ||
        std::ranges::count(folder.problems, Problem::Severity::kError, &Problem::severity) > 0;
    if (!is_capture) continue;
    folder.location = place;
    DropPackedTwins(folder);
    NameAndSortHosts(folder.files);
    arranged.folders.push_back(std::move(folder));
  }
  return arranged;
}

void LearnFacts(FoundFolders found, Merging merging, Dating dating, FileFacts& facts,
                const std::function<bool()>& wanted) {
  const size_t threads = ReadsAtOnceUnder(found.root);
  const auto reading = [&] {
    return !wanted || wanted() ? FileFacts::Reading::kAllowed : FileFacts::Reading::kForbidden;
  };
  AddTraceSessions(found, merging, {facts, reading, threads});
  const std::vector<ListedSession>& folders = found.folders;
  const auto own = std::ranges::count_if(
      folders, [&](const ListedSession& folder) { return folder.location.IsWithin(found.root); });
  const bool dates = dating == Dating::kAll || (dating == Dating::kIfSeveral && own > 1);
  std::vector<bool> needs_window(folders.size());
  for (size_t i = 0; i < folders.size(); ++i) {
    // A file that is given as the root lies in its folder.
    needs_window[i] = dates && (folders[i].location.IsWithin(found.root) || folders.size() == 1);
  }
  if (merging == Merging::kOn) {
    for (const size_t i : MergeCandidates(folders, found.root)) needs_window[i] = true;
  }

  // The files that were written last are the likeliest to be looked at.
  std::vector<size_t> order(folders.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, std::greater(), [&](size_t i) { return folders[i].ModifiedUnixNs(); });
  ConcurrentFor(order.size(), threads, [&](size_t i) {
    if (wanted && !wanted()) return;
    ListedSession folder = folders[order[i]];
    DropCopies(folder, facts, FileFacts::Reading::kAllowed);
    if (needs_window[order[i]]) facts.WindowOf(folder, FileFacts::Reading::kAllowed).IgnoreError();
  });
}

Listing MakeListing(FoundFolders found, Merging merging, FileFacts& facts) {
  AddTraceSessions(found, merging, {facts, [] { return FileFacts::Reading::kForbidden; }, 1});
  NameSessions(found);
  Listing listing{.problems = std::move(found.problems)};
  for (ListedSession& folder : found.folders) {
    DropCopies(folder, facts, FileFacts::Reading::kForbidden);
    for (HostFile& host : folder.files) {
      host.beside_index = found.indexed.contains(host.file.location.Parent());
    }
  }
  DateFolders(found.folders, facts);
  if (merging == Merging::kOn) MergeFolders(found.folders, found.root, facts, listing.problems);
  std::ranges::sort(found.folders, IsNewer);
  for (ListedSession& session : found.folders) {
    const bool is_sibling =
        MayMergeWithSiblings(found.root) && !session.location.IsWithin(found.root) &&
        !session.HasFolder(found.root) && !session.HasFolder(found.root.Parent());
    if (is_sibling) continue;
    NoteDamagedArchives(session, listing.problems);
    (session.files.empty() ? listing.unreadable : listing.sessions).push_back(std::move(session));
  }
  return listing;
}

absl::StatusOr<Listing> FindSessions(const Location& root, Merging merging, Dating dating,
                                     const std::function<void(size_t files)>& on_progress) {
  ListPage found;
  size_t profiles = 0;
  const auto search = merging == Merging::kOn ? SearchWithSiblings : SearchProfiles;
  FP_RETURN_IF_ERROR(search(root, [&](ListPage page) {
    for (const FileInfo& file : page.files) profiles += IsProfileName(file.location.Name());
    std::ranges::move(page.files, std::back_inserter(found.files));
    std::ranges::move(page.problems, std::back_inserter(found.problems));
    if (on_progress) on_progress(profiles);
    return true;
  }));
  FoundFolders folders = Arrange(root, std::move(found));
  FileFacts facts;
  LearnFacts(folders, merging, dating, facts);
  return MakeListing(std::move(folders), merging, facts);
}

}  // namespace fleetprof

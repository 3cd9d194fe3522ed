#include "session/discovery/discovery.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "base/parallel.h"
#include "base/text.h"
#include "base/time.h"
#include "import/xplane/profile_names.h"
#include "session/discovery/copies.h"
#include "session/discovery/dating.h"
#include "session/discovery/host_names.h"
#include "session/discovery/merging.h"
#include "store/schemes/store_for.h"

namespace fleetprof {
namespace {

std::string SessionNameOf(const Location& folder, const Location& root) {
  if (!folder.IsWithin(root)) return ToValidUtf8(folder.Name());
  const std::vector<std::string_view> parts = Split(folder.text(), "/");
  const size_t first = parts.size() - Split(folder.RelativeTo(root), "/").size();
  std::vector<std::string_view> kept;
  for (size_t i = first; i < parts.size(); ++i) {
    const auto starts_layout = [&](size_t at) {
      return at + 3 == parts.size() && parts[at] == "plugins" && parts[at + 1] == "profile";
    };
    if (!starts_layout(i) && !(i > 0 && starts_layout(i - 1))) kept.push_back(parts[i]);
  }
  if (kept.empty()) return ToValidUtf8(folder.Name().empty() ? folder.text() : folder.Name());
  return ToValidUtf8(fmt::format("{}", fmt::join(kept, "/")));
}

void NameFolders(std::vector<ListedSession>& folders, const Location& root) {
  std::map<std::string, int> uses;
  for (ListedSession& folder : folders) ++uses[folder.name = SessionNameOf(folder.location, root)];
  for (ListedSession& folder : folders) {
    if (uses[folder.name] == 1) continue;
    const Location& place = folder.location;
    folder.name = ToValidUtf8(!place.IsWithin(root) ? fmt::format("../{}", place.Name())
                              : place == root       ? "."
                                                    : std::string(place.RelativeTo(root)));
  }
}

// Adds a problem for each file that looks like a profile and tells something that `folder`'s
// profiles do not.
void NoteUnreadFiles(const std::vector<FileInfo>& files, ListedSession& folder) {
  std::set<std::string> hosts;
  for (const HostFile& host : folder.files) hosts.insert(HostNameOf(host.file.location));
  for (const FileInfo& file : files) {
    const UnreadForm form = UnreadFormOf(file.location.Name()).value();
    const bool is_read_otherwise = hosts.contains(ToValidUtf8(form.host));
    if (form.is_companion && is_read_otherwise) continue;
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

}  // namespace

absl::Status SearchProfiles(const Location& root, const Store::PageVisitor& on_page) {
  // Each try costs a round trip to a bucket, so the likelier kind of place goes first.
  Store& store = StoreFor(root);
  const auto try_as_file = [&]() -> absl::Status {
    FP_ASSIGN_OR_RETURN(FileInfo file, store.Stat(root));
    on_page({.files = {std::move(file)}});
    return absl::OkStatus();
  };
  const bool file_first = !root.InBucket() || IsProfileName(root.Name());
  if (file_first) {
    if (absl::Status status = try_as_file(); !absl::IsNotFound(status)) return status;
  }

  bool found = false;
  absl::Status listed = store.List(root, ProfileAndUnreadSuffixes(), [&](ListPage page) {
    found = found || !page.files.empty();
    return on_page(std::move(page));
  });
  // A reader who may not list can still be given one object.
  const bool may_be_file =
      listed.ok() || absl::IsPermissionDenied(listed) || absl::IsUnauthenticated(listed);
  if (!found && !file_first && may_be_file && try_as_file().ok()) return absl::OkStatus();
  return listed;
}

bool MayMergeWithSiblings(const Location& root) {
  return IsInProfileFolder(root) && IsNamedByClock(root);
}

absl::Status SearchWithSiblings(const Location& root, const Store::PageVisitor& on_page) {
  bool is_session = false;
  bool wanted = true;
  FP_RETURN_IF_ERROR(SearchProfiles(root, [&](ListPage page) {
    for (const FileInfo& file : page.files) is_session |= file.location.Parent() == root;
    return wanted = on_page(std::move(page));
  }));
  if (!wanted || !is_session || !MayMergeWithSiblings(root)) return absl::OkStatus();

  const Location run = root.Parent();
  const absl::Status listed =
      StoreFor(run).List(run, ProfileAndUnreadSuffixes(), [&](ListPage page) {
        std::erase_if(page.files, [&](const FileInfo& file) {
          const Location folder = file.location.Parent();
          return folder == root || folder.Parent() != run || !IsNamedByClock(folder);
        });
        return on_page({.files = std::move(page.files)});
      });
  if (!listed.ok()) {
    on_page({.problems = {{run.text(),
                           "not searched for more hosts of this session: " + MessageOf(listed),
                           Problem::Severity::kWarning}}});
  }
  return absl::OkStatus();
}

FoundFolders Arrange(const Location& searched, ListPage found) {
  const bool is_file = found.files.size() == 1 && found.files[0].location == searched;
  FoundFolders arranged{.root = searched};
  const Location root = is_file ? searched.Parent() : searched;
  const auto is_litter = [&](const Location& place) {
    return !is_file && IsSystemLitter(place.IsWithin(root) ? place.RelativeTo(root) : place.Name());
  };
  std::map<Location, ListedSession> by_folder;
  std::map<Location, std::vector<FileInfo>> unread;
  std::set<Location> indexed;
  for (FileInfo& file : found.files) {
    const std::string_view name = file.location.Name();
    const Location folder = file.location.Parent();
    if (is_litter(file.location)) continue;
    if (is_file || IsProfileName(name)) {
      by_folder[folder].files.push_back({.file = std::move(file)});
    } else if (name == kIndexMark) {
      indexed.insert(folder);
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
    for (HostFile& host : folder.files) host.beside_index = indexed.contains(place);
    NameAndSortHosts(folder.files);
    arranged.folders.push_back(std::move(folder));
  }
  NameFolders(arranged.folders, root);
  return arranged;
}

void LearnFacts(const FoundFolders& found, Merging merging, Dating dating, FileFacts& facts,
                const std::function<bool()>& wanted) {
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
  constexpr size_t kReadsAtOnce = 64;
  ConcurrentFor(order.size(), found.root.InBucket() ? kReadsAtOnce : ThreadCount(), [&](size_t i) {
    if (wanted && !wanted()) return;
    ListedSession folder = folders[order[i]];
    DropCopies(folder, facts, FileFacts::Reading::kAllowed);
    if (needs_window[order[i]]) facts.WindowOf(folder, FileFacts::Reading::kAllowed).IgnoreError();
  });
}

Listing MakeListing(FoundFolders found, Merging merging, FileFacts& facts) {
  Listing listing{.problems = std::move(found.problems)};
  for (ListedSession& folder : found.folders)
    DropCopies(folder, facts, FileFacts::Reading::kForbidden);
  DateFolders(found.folders, facts);
  if (merging == Merging::kOn) MergeFolders(found.folders, found.root, facts, listing.problems);
  std::ranges::sort(found.folders, IsNewer);
  for (ListedSession& session : found.folders) {
    const bool is_sibling =
        MayMergeWithSiblings(found.root) && !session.location.IsWithin(found.root) &&
        !session.HasFolder(found.root) && !session.HasFolder(found.root.Parent());
    if (is_sibling) continue;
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

#include "catalog/discovery.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "base/text.h"
#include "catalog/merging.h"
#include "store/profile_names.h"

namespace fleetprof {
namespace {

Suffixes SuffixesUnder(const Location& root) {
  Suffixes suffixes = ProfileSuffixes();
  if (root.InBucket()) suffixes.push_back(kIndexMark.substr(kIndexMark.find(".xplane.")));
  return suffixes;
}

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

// Gives the items that share a name the one that `longer_name` makes.
template <typename Item, typename LongerName>
void Disambiguate(std::vector<Item>& items, std::string Item::* name,
                  const LongerName& longer_name) {
  std::map<std::string, int> uses;
  for (const Item& item : items) ++uses[item.*name];
  for (Item& item : items) {
    if (uses[item.*name] > 1) item.*name = ToValidUtf8(longer_name(item));
  }
}

void NameAndSortHosts(std::vector<HostFile>& files) {
  Disambiguate(files, &HostFile::host, [](const HostFile& host) {
    const Location& file = host.file.location;
    return fmt::format("{}/{}", file.Parent().Name(), HostNameOf(file));
  });
  Disambiguate(files, &HostFile::host, [](const auto& host) { return host.file.location.Name(); });
  Disambiguate(files, &HostFile::host, [](const auto& host) { return host.file.location.text(); });
  std::ranges::sort(files, NaturalLess, &HostFile::host);
}

// The entry that the problem is about, if that is named like a profile.
std::optional<Location> ProfileNamedIn(const Problem& problem) {
  absl::StatusOr<Location> place = Location::Parse(problem.file);
  if (!place.ok() || !IsProfileName(problem.file)) return std::nullopt;
  return *std::move(place);
}

}  // namespace

std::string HostNameOf(const Location& file) {
  std::string_view name = file.Name();
  for (const std::string_view suffix : ProfileSuffixes()) {
    if (EndsWithIgnoringCase(name, suffix) && name.size() > suffix.size()) {
      return ToValidUtf8(name.substr(0, name.size() - suffix.size()));
    }
  }
  return ToValidUtf8(name);
}

bool Session::HasFolder(const Location& folder) const {
  return folder == location || std::ranges::count(merged_from, folder, &MergedFolder::location) > 0;
}

uint64_t Session::Bytes() const {
  uint64_t bytes = 0;
  for (const HostFile& host : files) bytes += host.file.size;
  return bytes;
}

int64_t Session::ModifiedUnixNs() const {
  int64_t latest = 0;
  for (const HostFile& host : files) latest = std::max(latest, host.file.modified_unix_ns);
  return latest;
}

std::string Session::Version() const {
  std::string identity;
  for (const HostFile& host : files) {
    identity += fmt::format("{}\n{}\n", host.file.location.text(), host.file.version);
  }
  for (const Problem& problem : problems) identity += problem.file;
  return fmt::format("{:016x}", std::hash<std::string>()(identity));
}

absl::StatusOr<const Session*> Listing::Find(std::string_view name) const {
  while (name.size() > 1 && name.ends_with('/')) name.remove_suffix(1);
  const auto is_called_so = [&](const MergedFolder& each) { return each.location.Name() == name; };
  std::vector<const Session*> by_folder;
  for (const Session& session : sessions) {
    const std::vector<MergedFolder>& members = session.merged_from;
    if (session.name == name || std::ranges::count(members, name, &MergedFolder::name) > 0) {
      return &session;
    }
    if (session.location.Name() == name || std::ranges::any_of(members, is_called_so)) {
      by_folder.push_back(&session);
    }
  }
  if (by_folder.size() == 1) return by_folder.front();
  if (by_folder.empty()) return absl::NotFoundError(fmt::format("no session is called '{}'", name));
  return absl::InvalidArgumentError(
      fmt::format("{} sessions are called '{}': give a full name, such as '{}'", by_folder.size(),
                  name, by_folder.front()->name));
}

std::vector<Problem> Listing::ProblemsBeyond(const Session& session) const {
  std::vector<Problem> beyond;
  for (const Problem& problem : problems) {
    const std::optional<Location> profile = ProfileNamedIn(problem);
    if (!profile || !session.HasFolder(profile->Parent())) beyond.push_back(problem);
  }
  return beyond;
}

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
  absl::Status listed = store.List(root, SuffixesUnder(root), [&](ListPage page) {
    found = found || !page.files.empty();
    return on_page(std::move(page));
  });
  // A reader who may not list can still be given one object.
  const bool may_be_file =
      listed.ok() || absl::IsPermissionDenied(listed) || absl::IsUnauthenticated(listed);
  if (!found && !file_first && may_be_file && try_as_file().ok()) return absl::OkStatus();
  return listed;
}

absl::Status SearchWithSiblings(const Location& root, const Store::PageVisitor& on_page) {
  bool is_session = false;
  bool wanted = true;
  FP_RETURN_IF_ERROR(SearchProfiles(root, [&](ListPage page) {
    for (const FileInfo& file : page.files) is_session |= file.location.Parent() == root;
    return wanted = on_page(std::move(page));
  }));
  if (!wanted || !is_session || !IsInProfileFolder(root)) return absl::OkStatus();

  const Location run = root.Parent();
  const absl::Status listed = StoreFor(run).List(run, SuffixesUnder(run), [&](ListPage page) {
    std::erase_if(page.files, [&](const FileInfo& file) {
      const Location folder = file.location.Parent();
      return folder == root || folder.Parent() != run;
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

void SortNewestFirst(std::vector<Session>& sessions) {
  std::ranges::sort(sessions, [](const Session& a, const Session& b) {
    const int64_t newer = a.ModifiedUnixNs() - b.ModifiedUnixNs();
    return newer != 0 ? newer > 0 : NaturalLess(b.name, a.name);
  });
}

Listing Arrange(const Location& searched, ListPage found) {
  const bool is_file = found.files.size() == 1 && found.files[0].location == searched;
  const Location root = is_file ? searched.Parent() : searched;
  std::map<Location, Session> by_folder;
  std::set<Location> indexed;
  for (const FileInfo& file : found.files) {
    if (file.location.Name() == kIndexMark) indexed.insert(file.location.Parent());
  }
  for (FileInfo& file : found.files) {
    if (!is_file && !IsProfileName(file.location.Name())) continue;
    const Location folder = file.location.Parent();
    by_folder[folder].files.push_back(
        {HostNameOf(file.location), std::move(file), indexed.contains(folder)});
  }
  Listing listing;
  for (Problem& problem : found.problems) {
    const std::optional<Location> profile = ProfileNamedIn(problem);
    if (profile && by_folder.contains(profile->Parent())) {
      by_folder.at(profile->Parent())
          .problems.push_back({std::string(profile->Name()), problem.message});
    }
    listing.problems.push_back(std::move(problem));
  }

  for (auto& [folder, session] : by_folder) {
    session.name = SessionNameOf(folder, root);
    session.location = folder;
    NameAndSortHosts(session.files);
    listing.sessions.push_back(std::move(session));
  }
  Disambiguate(listing.sessions, &Session::name, [&](const Session& session) {
    const Location& folder = session.location;
    if (!folder.IsWithin(root)) return fmt::format("../{}", folder.Name());
    return std::string(folder == root ? "." : folder.RelativeTo(root));
  });
  SortNewestFirst(listing.sessions);
  return listing;
}

absl::StatusOr<Listing> FindSessions(const Location& root, Merging merging,
                                     const std::function<void(size_t files)>& on_progress) {
  ListPage found;
  const auto search = merging == Merging::kOn ? SearchWithSiblings : SearchProfiles;
  FP_RETURN_IF_ERROR(search(root, [&](ListPage page) {
    std::ranges::move(page.files, std::back_inserter(found.files));
    std::ranges::move(page.problems, std::back_inserter(found.problems));
    if (on_progress) on_progress(found.files.size());
    return true;
  }));
  Listing folders = Arrange(root, std::move(found));
  if (merging == Merging::kOff) return folders;
  FolderMerger merger;
  merger.ReadWindows(folders);
  return merger.Merge(root, std::move(folders));
}

Session Combine(std::span<const Session> sessions) {
  Session combined{.location = sessions.front().location};
  std::vector<std::string_view> names;
  std::set<Location> seen;
  for (const Session& session : sessions) {
    if (std::ranges::count(names, session.name) == 0) names.push_back(session.name);
    for (const HostFile& host : session.files) {
      if (seen.insert(host.file.location).second) combined.files.push_back(host);
    }
    for (const Problem& problem : session.problems) {
      if (seen.insert(session.location.Child(problem.file)).second) {
        combined.problems.push_back(problem);
      }
    }
  }
  combined.name = fmt::format("{}", fmt::join(names, " + "));
  NameAndSortHosts(combined.files);
  return combined;
}

}  // namespace fleetprof

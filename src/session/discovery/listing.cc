#include "session/discovery/listing.h"

#include <fmt/format.h>

#include <algorithm>

#include "import/files/profile_names.h"
#include "import/files/trace_names.h"
#include "session/discovery/host_names.h"

namespace fleetprof {
namespace {

// So a name stays good when a lower rank's file arrives, or another capture comes or goes.
bool HasFileCalled(const ListedSession& session, std::string_view name) {
  if (!session.is_of_files) return false;
  if (name == session.folder_name) return true;
  if (name.starts_with(session.folder_name + "/"))
    name.remove_prefix(session.folder_name.size() + 1);
  return std::ranges::any_of(session.files, [&](const HostFile& host) {
    return name == host.file.location.Name() || name == StemOf(host.file.location.Name());
  });
}

}  // namespace

std::string HostFile::Label() const {
  if (host == file.location.text()) return host;
  const std::string_view name = file.location.Name();
  if (part) return fmt::format("{} ({})", name, host);
  return fmt::format("{}{}", host.substr(0, host.rfind('/') + 1), name);
}

bool ListedSession::HasFolder(const Location& folder) const {
  return folder == location || std::ranges::count(merged_from, folder, &MergedFolder::location) > 0;
}

bool ListedSession::IsSide() const {
  return is_of_files && IsSideTrace(files.front().file.location.Name());
}

uint64_t ListedSession::Bytes() const {
  uint64_t bytes = 0;
  std::set<Location> with_parts;
  for (const HostFile& host : files) {
    if (!host.part || with_parts.insert(host.file.location).second) bytes += host.file.size;
  }
  return bytes;
}

int64_t ListedSession::ModifiedUnixNs() const {
  int64_t latest = 0;
  for (const HostFile& host : files) latest = std::max(latest, host.file.modified_unix_ns);
  return latest;
}

std::string ListedSession::Version() const {
  std::string identity;
  for (const HostFile& host : files) {
    identity += fmt::format("{}\n{}\n", host.file.location.text(), host.file.version);
  }
  for (const Problem& problem : problems) identity += problem.file;
  return fmt::format("{:016x}", std::hash<std::string>()(identity));
}

absl::StatusOr<const ListedSession*> Listing::Find(std::string_view name) const {
  while (name.size() > 1 && name.ends_with('/')) name.remove_suffix(1);
  const auto is_called_so = [&](const MergedFolder& each) { return each.location.Name() == name; };
  std::vector<const ListedSession*> by_folder;
  for (const ListedSession& session : sessions) {
    const std::vector<MergedFolder>& members = session.merged_from;
    if (session.name == name || std::ranges::count(members, name, &MergedFolder::name) > 0) {
      return &session;
    }
    if (session.location.Name() == name || std::ranges::any_of(members, is_called_so) ||
        HasFileCalled(session, name)) {
      by_folder.push_back(&session);
    }
  }
  if (by_folder.empty()) return absl::NotFoundError(fmt::format("no session is called '{}'", name));
  if (gone_folders.contains(name)) {
    return absl::NotFoundError(
        fmt::format("a session called '{}' was deleted or moved. Another has a folder of that "
                    "name: to open it, give its full name, '{}'",
                    name, by_folder.front()->name));
  }
  if (by_folder.size() == 1) return by_folder.front();
  return absl::InvalidArgumentError(
      fmt::format("{} sessions are called '{}': give a full name, such as '{}'", by_folder.size(),
                  name, by_folder.front()->name));
}

std::vector<Problem> Listing::ProblemsBeyond(const ListedSession& session) const {
  std::vector<Problem> beyond;
  for (const Problem& problem : problems) {
    const absl::StatusOr<Location> place = Location::Parse(problem.file);
    const auto is_same = [&](const Problem& own) {
      return ("/" + own.file).ends_with(fmt::format("/{}", place->Name()));
    };
    const bool is_own = place.ok() &&
                        (session.HasFolder(place->Parent()) || session.location.IsWithin(*place)) &&
                        std::ranges::any_of(session.problems, is_same);
    if (!is_own) beyond.push_back(problem);
  }
  return beyond;
}

ListedSession Combine(std::span<const ListedSession> sessions) {
  ListedSession combined{.location = sessions.front().location};
  std::vector<std::string_view> names;
  std::set<std::string_view> named;
  std::set<std::pair<Location, std::optional<int64_t>>> hosts;
  std::set<Location> seen;
  for (const ListedSession& session : sessions) {
    // Many files may be given, each of which is named for itself.
    const bool by_folder = session.is_of_files && sessions.size() > 1;
    const std::string_view name = by_folder ? session.folder_name : session.name;
    if (named.insert(name).second) names.push_back(name);
    for (const HostFile& host : session.files) {
      if (hosts.emplace(host.file.location, host.part).second) combined.files.push_back(host);
    }
    for (const Problem& problem : session.problems) {
      if (seen.insert(session.location.Child(problem.file)).second) {
        combined.problems.push_back(problem);
      }
    }
    for (const MergedFolder& folder : session.merged_from) {
      if (seen.insert(folder.location).second) combined.merged_from.push_back(folder);
    }
  }
  combined.name = fmt::format("{}", fmt::join(names, " + "));
  NameAndSortHosts(combined.files);
  return combined;
}

}  // namespace fleetprof

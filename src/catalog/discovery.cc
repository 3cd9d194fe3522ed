#include "catalog/discovery.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "formats/xspace_reader.h"

namespace fleetprof {
namespace {

std::string HostNameOf(const Location& file) {
  std::string_view name = file.Name();
  if (EndsWithIgnoringCase(name, kXSpaceSuffix) && name.size() > kXSpaceSuffix.size()) {
    name.remove_suffix(kXSpaceSuffix.size());
  }
  return ToValidUtf8(name);
}

std::string SessionNameOf(const Location& folder, const Location& root) {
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
  Disambiguate(files, &HostFile::host, [](const auto& host) { return host.file.location.text(); });
  std::ranges::sort(files, NaturalLess, &HostFile::host);
}

}  // namespace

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
  std::vector<const Session*> by_folder;
  for (const Session& session : sessions) {
    if (session.name == name) return &session;
    if (session.location.Name() == name) by_folder.push_back(&session);
  }
  if (by_folder.size() == 1) return by_folder.front();
  if (by_folder.empty()) return absl::NotFoundError(fmt::format("no session is called '{}'", name));
  return absl::InvalidArgumentError(
      fmt::format("{} sessions are called '{}': give a full name, such as '{}'", by_folder.size(),
                  name, by_folder.front()->name));
}

absl::Status SearchProfiles(const Location& root, const Store::PageVisitor& on_page) {
  // Each try costs a round trip to a bucket, so the likelier kind of place goes first.
  Store& store = StoreFor(root);
  const auto try_as_file = [&]() -> absl::Status {
    FP_ASSIGN_OR_RETURN(FileInfo file, store.Stat(root));
    on_page({.files = {std::move(file)}});
    return absl::OkStatus();
  };
  const bool file_first = !root.InBucket() || EndsWithIgnoringCase(root.Name(), kXSpaceSuffix);
  if (file_first) {
    if (absl::Status status = try_as_file(); !absl::IsNotFound(status)) return status;
  }

  bool found = false;
  absl::Status listed = store.List(root, kXSpaceSuffix, [&](ListPage page) {
    found = found || !page.files.empty();
    return on_page(std::move(page));
  });
  // A reader who may not list can still be given one object.
  const bool may_be_file =
      listed.ok() || absl::IsPermissionDenied(listed) || absl::IsUnauthenticated(listed);
  if (!found && !file_first && may_be_file && try_as_file().ok()) return absl::OkStatus();
  return listed;
}

Listing Arrange(const Location& searched, ListPage found) {
  const bool is_file = found.files.size() == 1 && found.files[0].location == searched;
  const Location root = is_file ? searched.Parent() : searched;
  std::map<Location, Session> by_folder;
  for (FileInfo& file : found.files) {
    by_folder[file.location.Parent()].files.push_back({HostNameOf(file.location), std::move(file)});
  }
  Listing listing;
  for (Problem& problem : found.problems) {
    const absl::StatusOr<Location> place = Location::Parse(problem.file);
    const auto session = place.ok() ? by_folder.find(place->Parent()) : by_folder.end();
    if (session != by_folder.end() && EndsWithIgnoringCase(problem.file, kXSpaceSuffix)) {
      session->second.problems.push_back({std::string(place->Name()), problem.message});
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
    return session.location == root ? "." : session.location.RelativeTo(root);
  });
  std::ranges::sort(listing.sessions, [](const Session& a, const Session& b) {
    const int64_t newer = a.ModifiedUnixNs() - b.ModifiedUnixNs();
    return newer != 0 ? newer > 0 : NaturalLess(b.name, a.name);
  });
  return listing;
}

absl::StatusOr<Listing> FindSessions(const Location& root,
                                     const std::function<void(size_t files)>& on_progress) {
  ListPage found;
  FP_RETURN_IF_ERROR(SearchProfiles(root, [&](ListPage page) {
    std::ranges::move(page.files, std::back_inserter(found.files));
    std::ranges::move(page.problems, std::back_inserter(found.problems));
    if (on_progress) on_progress(found.files.size());
    return true;
  }));
  return Arrange(root, std::move(found));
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
    std::ranges::copy(session.problems, std::back_inserter(combined.problems));
  }
  combined.name = fmt::format("{}", fmt::join(names, " + "));
  NameAndSortHosts(combined.files);
  return combined;
}

}  // namespace fleetprof

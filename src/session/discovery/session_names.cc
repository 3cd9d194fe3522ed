#include "session/discovery/session_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "base/text.h"
#include "import/files/profile_names.h"

namespace fleetprof {
namespace {

std::string FolderNameOf(const Location& folder, const Location& root) {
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

struct NamedFolder {
  std::string name;
  int sessions = 0;
  int side_sessions = 0;
};

std::map<Location, NamedFolder> NameFolders(std::span<const ListedSession> sessions,
                                            const Location& root) {
  std::map<Location, NamedFolder> folders;
  for (const ListedSession& session : sessions) {
    const auto count = [&](const Location& place) {
      ++(session.IsSide() ? folders[place].side_sessions : folders[place].sessions);
    };
    if (session.merged_from.empty()) count(session.location);
    for (const MergedFolder& member : session.merged_from) count(member.location);
  }
  std::map<std::string, int> uses;
  for (auto& [place, folder] : folders) ++uses[folder.name = FolderNameOf(place, root)];
  for (auto& [place, folder] : folders) {
    if (uses[folder.name] == 1) continue;
    folder.name = ToValidUtf8(!place.IsWithin(root) ? fmt::format("../{}", place.Name())
                              : place == root       ? "."
                                                    : std::string(place.RelativeTo(root)));
  }
  return folders;
}

// The name of the session's first file in `folder`.
std::string_view FirstFileIn(const Location& folder, const ListedSession& session) {
  const auto first = std::ranges::find_if(
      session.files, [&](const HostFile& host) { return host.file.location.IsWithin(folder); });
  return first->file.location.Name();
}

}  // namespace

void NameSessions(FoundFolders& found) {
  const std::map<Location, NamedFolder> folders = NameFolders(found.folders, found.top());
  const auto name_in = [&](const Location& place, const ListedSession& session, bool by_stem) {
    const NamedFolder& folder = folders.at(place);
    const int sharing = folder.sessions + (session.IsSide() ? folder.side_sessions : 0);
    if (!session.is_of_files || (sharing == 1 && !found.root_is_file)) return folder.name;
    const std::string_view file = FirstFileIn(place, session);
    return fmt::format("{}/{}", folder.name, ToValidUtf8(by_stem ? StemOf(file) : file));
  };
  std::map<std::string, int> uses;
  for (const ListedSession& session : found.folders)
    ++uses[name_in(session.location, session, true)];
  for (ListedSession& session : found.folders) {
    const bool by_stem = uses[name_in(session.location, session, true)] == 1;
    session.folder_name = folders.at(session.location).name;
    session.name = name_in(session.location, session, by_stem);
    for (MergedFolder& member : session.merged_from) {
      member.name = name_in(member.location, session, by_stem);
    }
  }
}

}  // namespace fleetprof

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "base/time.h"
#include "server/routes.h"
#include "watch/history.h"

namespace fleetprof {
namespace {

constexpr size_t kMostWindowsSent = 2000;

struct FoundWatch {
  Location log_directory;
  watch::ListedWatch listed;
};

// A watch keeps its baseline as a session, so sessions show where to look, and a large bucket is
// not searched twice. A watch of hosts by name lies under `tensorboard`, as their captures do.
std::set<Location> WatchedDirectories(const Location& root, const Listing& listing) {
  std::set<Location> directories = {root, root.Child("tensorboard")};
  for (const ListedSession& session : listing.sessions) {
    const Location directory = session.location.Parent().Parent().Parent();
    if (session.location.Name().starts_with("watch_") && directory.IsWithin(root))
      directories.insert(directory);
  }
  return directories;
}

absl::StatusOr<std::map<std::string, FoundWatch>> FindWatches(const Location& root,
                                                              const Listing& listing) {
  std::map<std::string, FoundWatch> by_name;
  for (const Location& directory : WatchedDirectories(root, listing)) {
    absl::StatusOr<std::vector<watch::ListedWatch>> watches = watch::ListWatches(directory);
    // The root may be a file.
    if (absl::IsFailedPrecondition(watches.status()) && !root.InBucket()) continue;
    FP_RETURN_IF_ERROR(watches.status());
    for (watch::ListedWatch& each : *watches) {
      const std::string name(directory.Child(each.folder.Name()).RelativeTo(root));
      by_name[ToValidUtf8(name)] = {directory, std::move(each)};
    }
  }
  return by_name;
}

absl::StatusOr<Response> GetWatches(Call& call) {
  FP_ASSIGN_OR_RETURN(const Snapshot snapshot, call.List());
  FP_ASSIGN_OR_RETURN(const auto found, FindWatches(call.catalog().root(), *snapshot.listing));
  std::multimap<int64_t, Json, std::greater<>> newest_first;
  for (const auto& [name, each] : found) {
    newest_first.emplace(each.listed.modified_unix_ns,
                         Json{{"name", name},
                              {"location", ToValidUtf8(each.listed.folder.text())},
                              {"modified", FormatUtc(each.listed.modified_unix_ns)}});
  }
  Json reply = Json::array();
  for (auto& [modified, each] : newest_first) reply.push_back(std::move(each));
  return JsonResponse(Dump(reply));
}

// The history names a session by its folder, and the viewer by its path from the root.
void NameSessionsAsListed(std::vector<Json>& lines, const Location& log_directory,
                          const Listing& listing) {
  const Location sessions = log_directory.Child("plugins/profile");
  std::map<std::string, std::string> names;
  for (const ListedSession& session : listing.sessions) {
    const auto add = [&](const Location& folder) {
      if (folder.Parent() == sessions) names.try_emplace(std::string(folder.Name()), session.name);
    };
    add(session.location);
    for (const MergedFolder& folder : session.merged_from) add(folder.location);
  }
  for (Json& line : lines) {
    for (const char* key : {"session", "baseline"}) {
      const std::string path = line[key].is_string() ? line[key].get<std::string>() : "";
      const auto found = names.find(path.substr(path.rfind('/') + 1));
      line[key] = found == names.end() ? Json() : Json(found->second);
    }
  }
}

absl::StatusOr<Response> GetWatch(Call& call) {
  FP_ASSIGN_OR_RETURN(const std::string name, call.query().Text("name"));
  std::optional<double> hours;
  if (call.query().Has("hours")) {
    FP_ASSIGN_OR_RETURN(hours, call.query().Number("hours"));
    if (*hours <= 0) return absl::InvalidArgumentError("hours must be above 0");
  }
  FP_ASSIGN_OR_RETURN(const Snapshot snapshot, call.List());
  FP_ASSIGN_OR_RETURN(const auto all, FindWatches(call.catalog().root(), *snapshot.listing));
  const auto found = all.find(name);
  if (found == all.end()) return absl::NotFoundError("there is no watch named " + name);
  watch::Windows windows = watch::ReadWindows(found->second.listed, hours, kMostWindowsSent);
  NameSessionsAsListed(windows.lines, found->second.log_directory, *snapshot.listing);
  return JsonResponse(Dump({{"name", name},
                            {"count", windows.count},
                            {"windows", std::move(windows.lines)},
                            {"problems", ToJson(windows.problems)}}));
}

}  // namespace

Routes WatchRoutes() {
  return {{.path = "/api/watches", .handler = GetWatches},
          {.path = "/api/watch", .handler = GetWatch, .slow = true}};
}

}  // namespace fleetprof

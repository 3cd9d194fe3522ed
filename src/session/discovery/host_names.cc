#include "session/discovery/host_names.h"

#include <absl/strings/ascii.h>
#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "base/text.h"
#include "import/files/profile_names.h"

namespace fleetprof {
namespace {

using HostNamer = std::function<std::string(const HostFile& host)>;

std::string PlainNameOf(const HostFile& host) {
  return host.stated_name.empty() ? HostNameOf(host.file.location) : ToValidUtf8(host.stated_name);
}

// `path` ends in the name of the host's file.
std::string WithPart(std::string_view path, const HostFile& host) {
  return host.part ? fmt::format("{}/{}", path, host.stated_name) : std::string(path);
}

std::string PathOfHost(const HostFile& host) { return WithPart(host.file.location.text(), host); }

// Returns whether `namer` gives each file a name of its own, and only then renames them.
bool TryNaming(const std::vector<HostFile*>& hosts, const HostNamer& namer) {
  std::set<std::string> names;
  for (const HostFile* host : hosts) {
    if (!names.insert(namer(*host)).second) return false;
  }
  for (HostFile* host : hosts) host->host = ToValidUtf8(namer(*host));
  return true;
}

// The folders above `file`, nearest first, without those that a profiler made up.
std::vector<std::string> FoldersChosenFor(const Location& file) {
  Location folder = file.Parent();
  const bool in_profile_folder = IsInProfileFolder(folder);
  std::vector<std::string> names;
  for (int depth = 0; folder != folder.Parent(); folder = folder.Parent(), ++depth) {
    const bool is_layout = in_profile_folder && (depth == 1 || depth == 2);
    if (!is_layout && !(depth == 0 && IsNamedByClock(folder))) names.emplace_back(folder.Name());
  }
  return names;
}

// Names by the folders from `far` down to `near`, where 0 is the nearest.
HostNamer ByFolders(size_t near, size_t far) {
  return [=](const HostFile& host) {
    const std::vector<std::string> folders = FoldersChosenFor(host.file.location);
    std::string name = PlainNameOf(host);
    for (size_t i = near; i <= far && i < folders.size(); ++i) name.insert(0, folders[i] + "/");
    return name;
  };
}

void TellApart(const std::vector<HostFile*>& hosts) {
  const size_t depth = FoldersChosenFor(hosts.front()->file.location).size();
  for (size_t width = 0; width < depth; ++width) {
    for (size_t near = 0; near + width < depth; ++near) {
      if (TryNaming(hosts, ByFolders(near, near + width))) return;
    }
  }
  const HostNamer last_resorts[] = {
      [](const HostFile& host) {
        return fmt::format("{}/{}", host.file.location.Parent().Name(), PlainNameOf(host));
      },
      [](const HostFile& host) { return WithPart(host.file.location.Name(), host); }, PathOfHost};
  for (const HostNamer& namer : last_resorts) {
    if (TryNaming(hosts, namer)) return;
  }
}

}  // namespace

std::string HostNameOf(const Location& file) { return ToValidUtf8(StemOf(file.Name())); }

void NameAndSortHosts(std::vector<HostFile>& files) {
  for (HostFile& host : files) host.host = PlainNameOf(host);
  // A longer name may happen to be another host's, so the second round settles that by the path.
  for (const bool is_second_round : {false, true}) {
    std::map<std::string, std::vector<HostFile*>> by_name;
    for (HostFile& host : files) by_name[host.host].push_back(&host);
    if (by_name.size() == files.size()) break;
    for (const auto& [name, hosts] : by_name) {
      if (hosts.size() == 1) continue;
      if (is_second_round) {
        TryNaming(hosts, PathOfHost);
      } else {
        TellApart(hosts);
      }
    }
  }
  std::ranges::sort(files, NaturalLess, &HostFile::host);
}

std::string SeriesPatternOf(std::string_view name) {
  std::string pattern;
  for (const char c : name) {
    if (!absl::ascii_isdigit(c)) {
      pattern += c;
    } else if (!pattern.ends_with('0')) {
      pattern += '0';
    }
  }
  return pattern;
}

}  // namespace fleetprof

#include "session/discovery/copies.h"

#include <absl/strings/ascii.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "session/discovery/host_names.h"

namespace fleetprof {
namespace {

// No machine's name has these, and the names that copies are given do.
bool HasCopyMark(std::string_view host) { return host.find_first_of(" ()") != host.npos; }

// As worker-a and worker-b do.
bool DifferInOneLetter(std::string_view a, std::string_view b) {
  return a.size() == b.size() && std::transform_reduce(a.begin(), a.end(), b.begin(), 0,
                                                       std::plus(), std::not_equal_to()) == 1;
}

bool IsCopy(const HostFile& copy, const HostFile& original, FileFacts& facts,
            FileFacts::Reading reading) {
  const bool named_as_copy = HasCopyMark(copy.host) || IsMadeFrom(copy.host, original.host);
  if (!named_as_copy && DifferInOneLetter(copy.host, original.host)) return false;
  const auto window = facts.WindowOf(copy.file, reading).value_or(std::nullopt);
  // Two idle hosts that record no times can write the same bytes.
  if (!named_as_copy && !(window && window->has_stop())) return false;
  return window == facts.WindowOf(original.file, reading).value_or(std::nullopt) &&
         facts.HaveEqualBytes(copy.file, original.file, reading);
}

// Files that are not compared with each other, since their names say that they are several hosts.
using HostSeries = std::vector<const HostFile*>;

// Of each size, the series whose files may be copies of each other's, likely originals first.
std::vector<std::vector<HostSeries>> SeriesOfEqualSize(const ListedSession& folder) {
  std::map<std::string, size_t> members;
  std::map<uint64_t, std::map<std::string, HostSeries>> by_size;
  for (const HostFile& host : folder.files) {
    const std::string series = HasCopyMark(host.host) ? host.host : SeriesPatternOf(host.host);
    ++members[series];
    if (host.file.size > 0) by_size[host.file.size][series].push_back(&host);
  }
  std::vector<std::vector<HostSeries>> groups;
  for (auto& [size, by_series] : by_size) {
    if (by_series.size() < 2) continue;
    std::vector<std::string> order;
    for (const auto& [series, hosts] : by_series) order.push_back(series);
    const auto is_made_from_another = [&](const std::string& series) {
      return std::ranges::any_of(order,
                                 [&](const auto& other) { return IsMadeFrom(series, other); });
    };
    std::multimap<std::tuple<bool, bool, int64_t, size_t>, HostSeries*> ranked;
    for (const std::string& series : order) {
      ranked.emplace(std::tuple(HasCopyMark(series), is_made_from_another(series),
                                -static_cast<int64_t>(members[series]), series.size()),
                     &by_series[series]);
    }
    std::vector<HostSeries>& group = groups.emplace_back();
    for (const auto& [rank, hosts] : ranked) group.push_back(std::move(*hosts));
  }
  return groups;
}

}  // namespace

bool IsMadeFrom(std::string_view name, std::string_view original) {
  const size_t at = name.find(original);
  if (at == name.npos || name.size() == original.size()) return false;
  const size_t end = at + original.size();
  return (at == 0 || !absl::ascii_isalnum(name[at - 1])) &&
         (end == name.size() || !absl::ascii_isalnum(name[end]));
}

Problem CopyWarning(std::string_view copy, std::string_view original) {
  return {std::string(copy), fmt::format("not read: it is a copy of {}", original),
          Problem::Severity::kWarning};
}

void DropCopies(ListedSession& folder, FileFacts& facts, FileFacts::Reading reading) {
  if (folder.files.size() < 2 || folder.is_of_files) return;
  std::set<Location> copies;
  for (const std::vector<HostSeries>& group : SeriesOfEqualSize(folder)) {
    HostSeries originals;
    for (const HostSeries& series : group) {
      HostSeries kept;
      for (const HostFile* host : series) {
        const auto original = std::ranges::find_if(
            originals, [&](const HostFile* each) { return IsCopy(*host, *each, facts, reading); });
        if (original == originals.end()) {
          kept.push_back(host);
          continue;
        }
        copies.insert(host->file.location);
        folder.problems.push_back(CopyWarning(host->Label(), (*original)->Label()));
      }
      originals.insert(originals.end(), kept.begin(), kept.end());
    }
  }
  std::erase_if(folder.files,
                [&](const HostFile& host) { return copies.contains(host.file.location); });
}

}  // namespace fleetprof

#include "session/discovery/dating.h"

#include <absl/strings/ascii.h>
#include <absl/time/time.h>

#include <algorithm>

#include "base/text.h"
#include "session/discovery/host_names.h"

namespace fleetprof {
namespace {

// A time such as 2026_12_25_10_00_00 or 20261225-100000 anywhere in `name`, as local time.
std::optional<int64_t> TimeInName(std::string_view name) {
  constexpr size_t kDigits = 14;
  std::string spaced(name);
  std::ranges::replace_if(spaced, [](char c) { return !absl::ascii_isdigit(c); }, ' ');
  const std::vector<std::string_view> numbers = Split(spaced, " ");
  for (size_t first = 0; first < numbers.size(); ++first) {
    std::string digits;
    for (size_t i = first; i < numbers.size() && digits.size() < kDigits; ++i) digits += numbers[i];
    absl::Time time;
    if (digits.size() == kDigits && numbers[first].starts_with("20") &&
        absl::ParseTime("%E4Y%m%d%H%M%S", digits, absl::LocalTimeZone(), &time, nullptr)) {
      return absl::ToUnixNanos(time);
    }
  }
  return std::nullopt;
}

// A name's time is in its writer's zone. Folders that have both times show how far off that is.
class ZoneOffsets {
 public:
  void Add(int64_t named_ns, int64_t recorded_ns) { offsets_[named_ns] = recorded_ns - named_ns; }

  // By the folder whose name is nearest in time.
  std::optional<int64_t> Correct(int64_t named_ns) const {
    if (offsets_.empty()) return std::nullopt;
    auto nearest = offsets_.lower_bound(named_ns);
    if (nearest == offsets_.end() ||
        (nearest != offsets_.begin() &&
         named_ns - std::prev(nearest)->first < nearest->first - named_ns)) {
      --nearest;
    }
    return named_ns + nearest->second;
  }

 private:
  std::map<int64_t, int64_t> offsets_;
};

void DateByNames(std::span<ListedSession> folders) {
  if (std::ranges::all_of(folders,
                          [](const ListedSession& each) { return each.window.has_value(); })) {
    return;
  }
  ZoneOffsets anywhere;
  std::map<Location, ZoneOffsets> by_run;
  std::vector<std::pair<ListedSession*, int64_t>> named;
  for (ListedSession& folder : folders) {
    const std::optional<int64_t> time = TimeInName(folder.location.Name());
    if (time && !folder.window) named.emplace_back(&folder, *time);
    if (!time || !folder.window) continue;
    anywhere.Add(*time, folder.window->start_unix_ns);
    by_run[folder.location.Parent()].Add(*time, folder.window->start_unix_ns);
  }
  for (const auto& [folder, time] : named) {
    folder->captured_unix_ns = by_run[folder->location.Parent()].Correct(time).value_or(
        anywhere.Correct(time).value_or(time));
  }
}

struct SeriesMember {
  ListedSession* folder;
  bool is_readable;
};

// Where sessions share a folder, their files tell them apart.
const std::string& PathOf(const ListedSession& session) {
  const bool is_shared = session.is_of_files && session.name != session.folder_name;
  return (is_shared ? session.files.front().file.location : session.location).text();
}

// What a server records beside its ranks must not be taken for the newest capture.
void PutSidesBehind(std::span<ListedSession> sessions) {
  constexpr int64_t kMinuteNs = 60'000'000'000;
  for (ListedSession& side : sessions) {
    if (!side.IsSide()) continue;
    const ListedSession* nearest = nullptr;
    int64_t least = kMinuteNs;
    for (const ListedSession& main : sessions) {
      const int64_t distance = std::abs(main.recency - side.recency);
      if (main.location != side.location || main.IsSide() || distance >= least) continue;
      least = distance;
      nearest = &main;
    }
    if (nearest != nullptr) side.recency = std::min(side.recency, nearest->recency - 1);
  }
}

// Puts each undated folder of a numbered series, such as step_100 and step_200, beside a neighbour.
void PlaceInSeries(std::vector<SeriesMember> series) {
  std::ranges::sort(series, NaturalLess,
                    [](const SeriesMember& each) -> auto& { return PathOf(*each.folder); });
  const auto is_dated = [](const SeriesMember& each) {
    return each.folder->captured_unix_ns.has_value();
  };
  auto anchor = std::ranges::find_if(series, is_dated);
  if (anchor == series.end()) anchor = std::ranges::find_if(series, &SeriesMember::is_readable);
  if (anchor == series.end()) {
    anchor = std::ranges::max_element(series, {}, [](auto& each) { return each.folder->recency; });
  }
  for (auto each = series.begin(); each != series.end(); ++each) {
    if (is_dated(*each)) anchor = each;
    // An equal recency leaves the order to the names.
    each->folder->recency = anchor->folder->recency + (is_dated(*anchor) ? each - anchor : 0);
  }
}

}  // namespace

void DateFolders(std::span<ListedSession> folders, FileFacts& facts) {
  std::vector<bool> is_readable;
  for (ListedSession& folder : folders) {
    const auto window = facts.WindowOf(folder, FileFacts::Reading::kForbidden);
    is_readable.push_back(window.ok());
    folder.window = window.value_or(std::nullopt);
    if (folder.window) folder.captured_unix_ns = folder.window->start_unix_ns;
  }
  DateByNames(folders);

  std::map<std::string, std::vector<SeriesMember>> all_series;
  for (size_t i = 0; i < folders.size(); ++i) {
    ListedSession& folder = folders[i];
    if (folder.captured_unix_ns) {
      folder.recency = *folder.captured_unix_ns;
    } else if (is_readable[i]) {
      folder.recency = 0;  // Only old profilers record no time.
    } else if (!folder.files.empty()) {
      folder.recency = folder.ModifiedUnixNs();  // It may be as new as that.
    }
    all_series[SeriesPatternOf(PathOf(folder))].push_back({&folder, is_readable[i]});
  }
  for (auto& [pattern, series] : all_series) PlaceInSeries(std::move(series));
  PutSidesBehind(folders);
}

bool IsNewer(const ListedSession& a, const ListedSession& b) {
  if (a.recency != b.recency) return a.recency > b.recency;
  // A stray copy of one of a session's folders must not stand for all of it.
  if (a.merged_from.size() != b.merged_from.size()) {
    return a.merged_from.size() > b.merged_from.size();
  }
  if (a.location.Name() != b.location.Name()) {
    return NaturalLess(b.location.Name(), a.location.Name());
  }
  return NaturalLess(b.name, a.name);
}

}  // namespace fleetprof

#include "analysis/job/possible_groups.h"
#include <algorithm>
#include <cmath>
#include <map>

namespace fleetprof {
namespace {

// How far apart its members leave a call, in the mean. Nothing if the group does not fit.
std::optional<double> SpreadOfEnds(std::span<const Member> members, std::span<const size_t> group) {
  // Captures may begin and end at different calls, so only those in all of them count.
  double begin = -HUGE_VAL;
  double end = HUGE_VAL;
  for (const size_t m : group) {
    begin = std::max(begin, members[m].Started(0));
    end = std::min(end, members[m].End(members[m].size() - 1));
  }
  const Member& first = members[group[0]];
  double spread = 0;
  size_t calls = 0;
  for (size_t shared = 0; shared < first.size(); ++shared) {
    if (first.End(shared) < begin || first.Started(shared) > end) continue;
    double last_start = -HUGE_VAL;
    double first_end = HUGE_VAL;
    double last_end = -HUGE_VAL;
    for (const size_t m : group) {
      const Member& member = members[m];
      const bool is_same = !first.calls->sequence.empty() &&
                           shared < member.calls->sequence.size() &&
                           member.calls->sequence[shared] == first.calls->sequence[shared];
      const size_t call = is_same ? shared : member.EndingNearest(first.End(shared));
      last_start = std::max(last_start, member.Started(call) - member.uncertainty);
      first_end = std::min(first_end, member.End(call) + member.uncertainty);
      last_end = std::max(last_end, member.End(call) + member.uncertainty);
    }
    if (last_start > first_end + kClockGrain) return std::nullopt;
    spread += last_end - first_end;
    ++calls;
  }
  return calls == 0 ? std::nullopt : std::optional(spread / static_cast<double>(calls));
}

}  // namespace

std::vector<ChosenGroup> ChooseAmongPossibleGroups(
    std::span<const Member> members, std::span<const std::span<const std::string>> possible) {
  std::map<std::string_view, std::vector<size_t>> by_name;
  for (size_t m = 0; m < members.size(); ++m) {
    for (const std::string& name : possible[m]) by_name[name].push_back(m);
  }
  // Any part of a group that fits does too, so the larger goes first.
  std::multimap<std::pair<int64_t, double>, ChosenGroup> fitting;
  for (auto& [name, group] : by_name) {
    const std::optional<double> spread =
        group.size() > 1 ? SpreadOfEnds(members, group) : std::nullopt;
    if (spread) fitting.emplace(std::pair(-std::ssize(group), *spread), ChosenGroup{name, group});
  }
  std::vector<bool> is_placed(members.size());
  std::vector<ChosenGroup> chosen;
  for (auto& [rank, group] : fitting) {
    if (std::ranges::any_of(group.members, [&](size_t m) { return is_placed[m]; })) continue;
    for (const size_t m : group.members) is_placed[m] = true;
    chosen.push_back(std::move(group));
  }
  if (std::ranges::count(is_placed, false) > 0) chosen.clear();
  return chosen;
}

}  // namespace fleetprof

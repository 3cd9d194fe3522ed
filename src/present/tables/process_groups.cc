#include "analysis/job/process_groups.h"

#include <set>

#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceProcessGroups(const SessionView& session) {
  struct Use {
    size_t stated_size = 0;
    std::set<std::string_view> kinds;
    std::set<std::string_view> ops;
    std::set<std::string_view> names;
    uint64_t calls = 0;
    std::optional<double> bytes;
  };
  std::map<std::pair<std::vector<Device>, ProcessGroup::Source>, Use> uses;
  const std::vector<ProcessGroup> groups = FindProcessGroups(session.hosts, session.clocks);
  for (const ProcessGroup& group : groups) {
    std::vector<Device> devices;
    for (const Member& member : group.members) devices.push_back(member.device);
    if (std::ranges::none_of(devices, [&](Device each) {
          return std::ranges::binary_search(session.selected, each.host);
        }))
      continue;
    const Windows windows = session.WindowsOf(devices[0].host);
    const size_t calls = std::ranges::count_if(
        group.members[0].calls->blocked, [&](Interval call) { return windows.Holds(call.begin); });
    if (calls == 0) continue;
    Use& use = uses[{std::move(devices), group.source}];
    use.stated_size = std::max(use.stated_size, group.collective->groups.size);
    if (!group.collective->kind.empty()) use.kinds.insert(group.collective->kind);
    for (const Member& member : group.members) use.ops.insert(member.id->op);
    if (!group.name.empty()) use.names.insert(group.name);
    use.calls += calls;
    if (group.collective->bytes) AddKnown(use.bytes, *group.collective->bytes * calls);
  }
  Answer answer;
  for (const auto& [key, use] : uses) {
    const auto& [devices, source] = key;
    std::vector<std::string> members;
    for (const auto [host, unit] : devices)
      members.push_back(
          fmt::format("{} {}", session.hosts[host].name, session.hosts[host].unit_names[unit]));
    answer.rows.push_back({answer.rows.size(), NameOf(source),
                           use.stated_size > 0 ? Cell(use.stated_size) : Cell(), devices.size(),
                           TextOrNone(fmt::format("{}", fmt::join(use.kinds, ", "))), use.calls,
                           use.bytes, fmt::format("{}", fmt::join(members, ", ")),
                           fmt::format("{}", fmt::join(use.ops, ", ")),
                           TextOrNone(fmt::format("{}", fmt::join(use.names, "; ")))});
  }
  return answer;
}

}  // namespace

TableDefinition ProcessGroupsTable() {
  return {
      .name = "process_groups",
      .question = "Which devices communicate with each other, and how is that known?",
      .why_empty = "no collective ran",
      .columns = {{"id", Unit::kNumber, "The row's number, from 0", kDetail},
                  {"source", Unit::kText,
                   "`stated` by the files, `inferred` from ends that coincide, or `unknown`"},
                  {"size", Unit::kCount, "Its devices, where the files say"},
                  {"present", Unit::kCount,
                   "Those in the session; more than `size` for `unknown` groups that end together"},
                  {"kinds", Unit::kText, "Such as `all-reduce`; `send-recv` for a pair of peers"},
                  {"calls", Unit::kCount, "Of its first member"},
                  {"bytes", Unit::kEstimatedBytes, "Of those calls whose size is known"},
                  {"members", Unit::kLongText, "Each as its host and device"},
                  {"ops", Unit::kLongText, "The collectives that it runs", kDetail},
                  {"name", Unit::kLongText, "PyTorch's name for it, with all its ranks",
                   kWhereKnown}},
      .recipe = ReduceProcessGroups,
      .reads_all_hosts = true};
}

}  // namespace fleetprof

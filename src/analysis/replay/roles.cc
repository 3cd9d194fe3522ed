#include "analysis/replay/roles.h"
#include <map>
#include <set>
#include "base/disjoint_sets.h"

namespace fleetprof {

std::vector<std::vector<Role>> FindRoles(const Job& job) {
  std::vector<size_t> bases{0};
  for (const HostSummary& host : job.hosts) bases.push_back(bases.back() + host.unit_names.size());
  const auto number_of = [&](Device device) { return bases[device.host] + device.unit; };
  DisjointSets domains(bases.back());
  DisjointSets pipelines(bases.back());
  job.ForEachTie([&](Device a, Device b, bool by_message) {
    domains.Join(number_of(a), number_of(b));
    if (by_message) pipelines.Join(number_of(a), number_of(b));
  });

  std::vector<std::vector<Role>> roles(job.hosts.size());
  std::map<std::set<std::pair<std::string_view, std::string_view>>, uint64_t> programs;
  std::vector<size_t> lengths(bases.back());
  for (size_t h = 0; h < job.hosts.size(); ++h) {
    const HostSummary& host = job.hosts[h];
    std::set<std::pair<std::string_view, std::string_view>> calls;
    for (const auto& [id, collective] : host.collectives) {
      // One that is seldom called may lie outside another host's capture.
      if (2 * collective.by_unit.begin()->second.blocked.size() >= host.steps.list.size())
        calls.emplace(id.program, collective.kind);
    }
    const uint64_t program = programs.try_emplace(std::move(calls), programs.size()).first->second;
    for (size_t device = bases[h]; device < bases[h + 1]; ++device)
      roles[h].push_back({domains.Find(device), lengths[pipelines.Find(device)]++, 1, program});
  }
  for (size_t h = 0; h < job.hosts.size(); ++h) {
    for (size_t unit = 0; unit < roles[h].size(); ++unit)
      roles[h][unit].stages = lengths[pipelines.Find(bases[h] + unit)];
  }
  // A stage whose neighbours the session lacks could be any, so it is like no other.
  for (const ProcessGroup& group : job.groups) {
    const Device device = group.members[0].device;
    Role& role = roles[device.host][device.unit];
    if (group.collective->IsSendOrReceive() && role.stages == 1)
      role.program = programs.size() + number_of(device);
  }
  return roles;
}

}  // namespace fleetprof

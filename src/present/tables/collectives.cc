#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "analysis/host/collective_sites.h"
#include "analysis/job/job.h"
#include "base/text.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

// Picoseconds, summed over devices.
struct Totals {
  const Collective* collective = nullptr;
  size_t largest_group = 0;
  ProcessGroup::Source source = ProcessGroup::Source::kStated;  // The least certain of its groups'.
  uint64_t count = 0;
  double time = 0;
  double hidden = 0;
  std::string_view mesh_axes;
  const CollectiveSite* site = nullptr;  // The one with the most time on some host.
  double site_time = -1;
  // Of the calls that were matched with the rest of their group.
  uint64_t matched = 0;
  double waiting = 0;
  double transfer = 0;
  std::map<Device, uint64_t> times_last;

  void Add(const HostCollectives::Use& use) {
    if (mesh_axes.empty()) mesh_axes = use.mesh_axes;
    for (const auto& [own, times] : use.sites) {
      hidden += times.hidden;
      if (times.time > site_time) std::tie(site, site_time) = std::pair(&own, times.time);
    }
  }

  void Add(const ProcessGroup& group, size_t index, const Windows& window) {
    const Member& member = group.members[index];
    for (size_t call = 0; call < member.size(); ++call) {
      if (!window.Holds(member.calls->Whole(call).begin)) continue;
      ++count;
      time += static_cast<double>(member.calls->Whole(call).length());
    }
    if (group.members.size() < 2) return;
    group.Pair(member, [&](size_t call, size_t at) {
      const CollectiveCall& whole = group.calls[at];
      if (!whole.complete || !window.Holds(member.calls->Whole(call).begin)) return;
      const double all_there =
          std::clamp(whole.last_started, member.Started(call), member.End(call));
      ++matched;
      waiting += all_there - member.Started(call);
      transfer += member.End(call) - all_there;
      ++times_last[group.members[whole.last_member].device];
    });
  }
};

// The bytes that each device's link carries for each byte of the collective, as NCCL counts them.
std::optional<double> LinkFactor(std::string_view kind, size_t group_size) {
  if (group_size < 2) return std::nullopt;
  const double others = (group_size - 1.0) / group_size;
  if (kind == "all-reduce") return 2 * others;
  return kind.starts_with("all-") || kind == "reduce-scatter" ? others : 1;
}

Cell MostOftenLast(const Totals& totals, const SessionView& session) {
  if (totals.waiting == 0) return {};
  const Device last = std::ranges::max_element(totals.times_last, {}, [](const auto& entry) {
                        return entry.second;
                      })->first;
  const HostSummary& host = session.hosts[last.host];
  return fmt::format("{} {}", host.name, host.unit_names[last.unit]);
}

Cells RowOf(const CollectiveId& id, const Totals& totals, const SessionView& session) {
  const Collective& collective = *totals.collective;
  const CollectiveSite site = totals.site == nullptr ? CollectiveSite() : *totals.site;
  const bool is_matched = totals.matched > 0;
  const size_t group_size =
      collective.groups.size > 0 ? collective.groups.size : totals.largest_group;
  const double each = is_matched ? totals.transfer / totals.matched : totals.time / totals.count;
  std::optional<double> rate;
  if (collective.bytes && each > 0) rate = *collective.bytes / ToNs(each);
  const std::optional<double> factor = LinkFactor(collective.kind, group_size);
  return {id.op,
          TextOrNone(id.program),
          collective.program_id ? std::to_string(*collective.program_id) : Cell(),
          TextOrNone(collective.kind),
          collective.is_pair,
          group_size > 1 ? Cell(group_size) : Cell(),
          collective.groups.count > 0 ? Cell(collective.groups.count) : Cell(),
          id.group_key,
          totals.count,
          totals.matched,
          collective.bytes,
          ToMs(totals.time),
          ToMs(totals.hidden),
          ToMs(totals.time - totals.hidden),
          is_matched ? ToMs(totals.transfer) : Cell(),
          is_matched ? ToMs(totals.waiting) : Cell(),
          rate,
          rate && factor ? *rate * *factor : Cell(),
          MostOftenLast(totals, session),
          NameOf(totals.source),
          TextOrNone(id.group),
          TextOrNone(totals.mesh_axes),
          TextOrNone(site.layer),
          NameOf(site.pass),
          TextOrNone(site.shape),
          TextOrNone(site.source)};
}

absl::StatusOr<Answer> ReduceCollectives(const SessionView& session,
                                         std::span<const HostPart<HostCollectives>> hosts) {
  std::map<CollectiveId, Totals> by_id;
  std::vector<const HostCollectives*> of_host(session.hosts.size());
  for (size_t i = 0; i < hosts.size(); ++i) {
    of_host[session.selected[i]] = &hosts[i].part;
    for (const auto& [id, use] : hosts[i].part.uses) by_id[id].Add(use);
  }
  for (const ProcessGroup& group : FindProcessGroups(session.hosts, session.clocks)) {
    for (size_t m = 0; m < group.members.size(); ++m) {
      const auto [device, id] = std::pair(group.members[m].device, group.members[m].id);
      Totals& totals = by_id[*id];
      if (totals.collective == nullptr)
        totals.collective = &session.hosts[device.host].collectives.at(*id);
      totals.largest_group = std::max(totals.largest_group, group.members.size());
      totals.source = std::max(totals.source, group.source);
      if (of_host[device.host] != nullptr)
        totals.Add(group, m, of_host[device.host]->windows[device.unit]);
    }
  }

  std::vector<std::pair<CollectiveId, Totals>> sorted(by_id.begin(), by_id.end());
  std::erase_if(sorted, [](const auto& entry) { return entry.second.count == 0; });
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) {
    return entry.second.time - entry.second.hidden;
  });
  Answer answer;
  for (const auto& [id, totals] : sorted) answer.rows.push_back(RowOf(id, totals, session));
  if (const WorldSize devices = FindWorldSize(session.hosts); devices.missing() > 0) {
    answer.notes.push_back(fmt::format(
        "The session holds {} of the job's {}. Waiting for the others counts as transfer.",
        devices.present, CountOf(devices.expected, devices.noun())));
  }
  return answer;
}

}  // namespace

TableDefinition CollectivesTable() {
  return {
      .name = "collectives",
      .question = "What do the collectives cost, and is that transfer or waiting?",
      .why_empty = "no collective ran",
      .columns =
          {{"op", Unit::kLongText,
            "The op or kernel; of an asynchronous pair, the half that starts it"},
           {"program", Unit::kText, "The compiled program that holds it", kDetail},
           {"program_id", Unit::kText, "Its id on the first host", kDetail},
           {"kind", Unit::kText, "Such as `all-reduce`"},
           {"async", Unit::kFlag, "Whether it is a pair of a start and a done op", kDetail},
           {"group_size", Unit::kCount, "The devices of one replica group", kDetail},
           {"groups", Unit::kCount, "Replica groups, where the profile says", kDetail},
           {"group_key", Unit::kNumber, "TensorFlow's number for the group", kDetail},
           {"count", Unit::kCount, "Calls, on all devices"},
           {"matched", Unit::kCount, "Those that the rest of their group recorded too", kDetail},
           {"bytes", Unit::kEstimatedBytes,
            "Of one call: the larger of what a device puts in and gets out"},
           {"total_ms", kMs, "From start to end, summed over the calls"},
           {"hidden_ms", kMs, "The part of it during which the device computes"},
           {"exposed_ms", kMs, "The rest"},
           {"transfer_ms", kMs, "Of the matched calls, the time after the last member has started"},
           {"waiting_ms", kMs, "And the time before"},
           {"gb_per_s", Unit::kDecimal,
            "`bytes` over the mean transfer; with no match, over the mean call"},
           {"bus_gb_per_s", Unit::kDecimal, "What that asks of each link, as NCCL's tests count it",
            kDetail},
           {"last", Unit::kText, "The host and device that most often starts last"},
           {"group_source", Unit::kText,
            "How its groups are known: `stated`, `inferred` or `unknown`", kDetail},
           {"group", Unit::kLongText,
            "PyTorch's process group and its ranks; for a send, from which rank to which",
            kWhereKnown},
           {"mesh_axes", Unit::kText, "Those that its groups lie along, where the file names them",
            kWhereKnown},
           {"layer", Unit::kLongText, "As in `layers`; for PyTorch, of its costliest caller",
            kWhereKnown},
           {"pass", Unit::kText, "Likewise", kDetail},
           {"shape", Unit::kLongText, "Of XLA's result, or of that caller's inputs", kDetail},
           {"source", Unit::kLongText, "The user's line, as file:line", kDetail}},
      .recipe = {MeasureCollectives, ReduceCollectives},
      .reads_all_hosts = true};
}

}  // namespace fleetprof

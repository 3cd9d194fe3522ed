#include <fmt/format.h>
#include <algorithm>
#include <set>
#include "analysis/host/collective_sites.h"
#include "analysis/host/op_digest.h"
#include "base/text.h"
#include "model/numbers.h"
#include "present/tables/tree_rows.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

struct Traffic {
  CallTimes times;
  std::optional<double> bytes;
  std::set<std::string_view> layers;

  double Exposed() const { return times.time - times.hidden; }
};

struct GroupTraffic {
  std::string_view mesh_axes;
  size_t size = 0;
  Traffic all;
  // By kind, and by site with the pattern of its layer.
  std::map<std::pair<std::string_view, CollectiveSite>, Traffic> parts;
};

// Groups that lie along the same axes, or that have one layout, do the same job.
std::string NameOfGroups(const CollectiveId& id, const Collective& collective,
                         std::string_view mesh_axes) {
  const GroupLayout& layout = collective.groups;
  if (!mesh_axes.empty()) return std::string(mesh_axes);
  if (!id.group.empty()) return id.group;
  if (id.group_key) return fmt::format("group {}", *id.group_key);
  if (layout.reach == GroupLayout::Reach::kAcrossSlices) return "across slices";
  if (layout.count == 0) return "group not stated";
  if (layout.count == 1 && layout.size == 0)
    return layout.IsOneGroup() ? "all devices" : "all devices of a slice";
  return fmt::format(
      "{} of {}{}", CountOf(layout.count, "group"), CountOf(layout.size, "device"),
      layout.count > 1 && layout.stride > 1 ? fmt::format(", ids {} apart", layout.stride) : "");
}

template <typename Map, typename TrafficOf>
std::vector<const typename Map::value_type*> MostExposedFirst(const Map& map,
                                                              const TrafficOf& traffic_of) {
  std::vector<const typename Map::value_type*> order;
  order.reserve(map.size());
  for (const auto& entry : map) order.push_back(&entry);
  std::ranges::stable_sort(order, std::greater(), [&](const auto* entry) {
    return std::invoke(traffic_of, entry->second).Exposed();
  });
  return order;
}

std::map<std::string, GroupTraffic> AddUpTraffic(std::span<const HostPart<HostCollectives>> hosts) {
  std::map<std::string, GroupTraffic> groups;
  for (const HostPart<HostCollectives>& host : hosts) {
    for (const auto& [id, use] : host.part.uses) {
      const Collective& collective = host.host.collectives.at(id);
      for (const auto& [site, times] : use.sites) {
        GroupTraffic& group = groups[NameOfGroups(id, collective, use.mesh_axes)];
        group.mesh_axes = use.mesh_axes;
        group.size = std::max(group.size, collective.groups.size);
        Traffic& part =
            group.parts[{collective.kind.empty() ? id.op : collective.kind,
                         {PatternOfLayer(site.layer), site.pass, site.shape, site.source}}];
        part.times.Add(times);
        part.layers.insert(site.layer);
        group.all.times.Add(times);
        if (!collective.bytes) continue;
        // The size is a mean over all the collective's calls.
        const double bytes = *collective.bytes * static_cast<double>(times.calls);
        AddKnown(group.all.bytes, bytes);
        if (use.sites.size() == 1) AddKnown(part.bytes, bytes);
      }
    }
  }
  return groups;
}

absl::StatusOr<Answer> ReduceCommunication(const SessionView& session,
                                           std::span<const HostPart<HostCollectives>> hosts) {
  const std::map<std::string, GroupTraffic> groups = AddUpTraffic(hosts);
  double exposed = 0;
  for (const auto& [name, group] : groups) exposed += group.all.Exposed();
  TreeRows rows(session.focus);
  for (const auto* entry : MostExposedFirst(groups, &GroupTraffic::all)) {
    const auto& [group_name, group] = *entry;
    const auto add = [&](const Traffic& traffic, std::string_view kind,
                         const CollectiveSite* site) {
      const std::vector<std::string_view> layers(traffic.layers.begin(), traffic.layers.end());
      const std::string layer = site == nullptr ? "" : NameOfRepeats(layers);
      const std::string name = site == nullptr ? group_name
                                               : LikeOps{.title = std::string(kind),
                                                         .layer = layer,
                                                         .pass = site->pass,
                                                         .shape = site->shape}
                                                     .Name();
      rows.Add(
          site == nullptr ? 0 : 1,
          {ToMs(traffic.Exposed()), Ratio(traffic.Exposed(), exposed), ToMs(traffic.times.hidden),
           ToMs(traffic.times.time), traffic.times.calls, traffic.bytes, name, group_name,
           TextOrNone(group.mesh_axes), group.size > 0 ? Cell(group.size) : Cell(),
           TextOrNone(kind), TextOrNone(layer), site ? Cell(NameOf(site->pass)) : Cell(),
           site ? TextOrNone(site->shape) : Cell(), site ? TextOrNone(site->source) : Cell()});
    };
    add(group.all, "", nullptr);
    for (const auto* part : MostExposedFirst(group.parts, std::identity()))
      add(part->second, part->first.first, &part->first.second);
  }
  return Answer{std::move(rows).Take()};
}

}  // namespace

TableDefinition CommunicationTable() {
  return {.name = "communication",
          .question = "Which mesh axis or process group costs most, and which calls in it?",
          .why_empty = "no collective ran",
          .columns = TreeColumns(
              {{"exposed_ms", kMs,
                "The calls' time in which the device does not compute, on all devices"},
               {"share", Unit::kShare, "That, of all groups'"},
               {"hidden_ms", kMs, "The time in which it does"},
               {"total_ms", kMs, "Both together, from start to end", kDetail},
               {"calls", Unit::kCount, "On all devices"},
               {"bytes", Unit::kEstimatedBytes, "Of those calls, where their size is known"},
               {"name", Unit::kLongText,
                "For a root its `group`; below it, the like calls of all repeats of a layer"},
               {"group", Unit::kText,
                "The mesh axes, else PyTorch's name, else the layout of the groups", kDetail},
               {"mesh_axes", Unit::kText, "Where the file names them", kDetail},
               {"group_size", Unit::kCount, "The devices of one group", kDetail},
               {"kind", Unit::kText, "Such as `all-gather`", kDetail},
               {"layer", Unit::kLongText, "As in `layers`", kDetail},
               {"pass", Unit::kText, "As in `layers`", kDetail},
               {"shape", Unit::kLongText, "Of XLA's result, or of PyTorch's inputs", kDetail},
               {"source", Unit::kLongText, "The user's line, as file:line", kWhereKnown}}),
          .recipe = {MeasureCollectives, ReduceCommunication}};
}

}  // namespace fleetprof

#include "analysis/host/collective_sites.h"
#include <absl/container/flat_hash_map.h>
#include "analysis/host/busy_time.h"
#include "model/tracks.h"

namespace fleetprof {
namespace {

// The op of each call, by its unit and span.
absl::flat_hash_map<std::tuple<int32_t, Picos, Picos>, OpId> OpsOfCalls(const HostModel& model) {
  absl::flat_hash_map<std::tuple<int32_t, Picos, Picos>, OpId> ops;
  const auto is_call = [](const Label& label) {
    return label.activity == Activity::kCollective && label.op != kNoOp;
  };
  for (const LabelledTrack& labelled : LabelledTracks(model)) {
    ForEachWith(labelled, is_call, [&](size_t event) {
      const Label& label = labelled.LabelOf(event);
      ops.try_emplace({label.unit, labelled.track->start[event], labelled.track->end(event)},
                      label.op);
    });
  }
  return ops;
}

}  // namespace

absl::StatusOr<HostCollectives> MeasureCollectives(const HostView& host) {
  HostCollectives measured;
  const Collectives& collectives = host.summary.collectives;
  if (collectives.empty()) return measured;
  for (const WorkUnit& unit : host.model.units)
    measured.windows.push_back(host.WindowOfWork(unit.plane));
  FP_ASSIGN_OR_RETURN(const OpDescriptions described,
                      host.importer().DescribeOps(host.model, *host.programs));
  FP_ASSIGN_OR_RETURN(auto axes, host.importer().FindMeshAxes(host.model, collectives));
  const auto ops = OpsOfCalls(host.model);
  const BusyTime busy(host.model);
  for (const auto& [id, collective] : collectives) {
    std::map<OpId, CallTimes> by_op;
    for (const auto& [unit, calls] : collective.by_unit) {
      for (size_t call = 0; call < calls.blocked.size(); ++call) {
        const Interval span = calls.Whole(call);
        if (!measured.windows[unit].Holds(span.begin)) continue;
        const auto op = ops.find({unit, calls.blocked[call].begin, calls.blocked[call].end});
        by_op[op == ops.end() ? kNoOp : op->second].Add(
            {1, static_cast<double>(span.length()), static_cast<double>(busy.Within(unit, span))});
      }
    }
    HostCollectives::Use& use = measured.uses[id];
    use.mesh_axes = std::move(axes[id]);
    const OpFacts unknown;
    for (const auto& [op, times] : by_op) {
      const OpFacts& facts = op == kNoOp ? unknown : described.facts[op];
      use.sites[{facts.layer.path, facts.layer.pass, std::string(facts.ShapeOrInputs()),
                 facts.source}]
          .Add(times);
    }
  }
  return measured;
}

}  // namespace fleetprof

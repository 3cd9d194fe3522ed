#include "model/unspanned_work.h"
#include "present/tables/breakdown_columns.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

struct Units {
  std::vector<HostBreakdown> breakdowns;
  std::vector<size_t> planes;
};

absl::StatusOr<Units> MapDeviceSteps(const HostView& host) {
  FP_ASSIGN_OR_RETURN(const std::vector<Receive> receives,
                      host.importer().FindReceives(host.model));
  Units units{BreakDownUnits(host.model, host.all_steps, UnspannedWork(host.model, receives))};
  for (const auto& unit : host.model.units) units.planes.push_back(unit.plane);
  return units;
}

absl::StatusOr<Answer> ReduceDeviceSteps(const SessionView& session,
                                         std::span<const HostPart<Units>> hosts) {
  Rows rows;
  for (const HostPart<Units>& each : hosts) {
    const HostSteps& steps = each.host.steps;
    for (size_t i = 0; i < steps.list.size(); ++i) {
      if (!session.steps.Holds(steps.list[i])) continue;
      for (size_t unit = 0; unit < each.part.planes.size(); ++unit) {
        const Breakdown& times = each.part.breakdowns[unit].steps[i];
        const Step& own = steps.OfWork(each.part.planes[unit]).list[i];
        rows.push_back(WithBreakdown(
            {each.host.name, each.host.unit_names[unit], own.number, steps.list[i].cut,
             each.SessionMs(own.window.begin), LargestPart(times).key, PeriodCell(steps.list[i])},
            &times));
      }
    }
  }
  return Answer{std::move(rows)};
}

}  // namespace

TableDefinition DeviceStepsTable() {
  return {.name = "device_steps",
          .question = "How do the cores or GPUs compare in each step?",
          .why_empty = "there are no steps, or no ops",
          .columns = WithBreakdownColumns(
              {{"host", Unit::kText, "The name of its file"},
               {"device", Unit::kText, "An accelerator that runs ops, or else an XLA CPU device"},
               {"step", Unit::kNumber, "The job's own number, or else a count from 0"},
               {"cut", Unit::kFlag, "Whether the capture holds only a part of it",
                TableColumn::kDetail},
               {"start_ms", kMs, "Since the session's first event, on the first host's clock"},
               {"largest", Unit::kText, "The part that takes longest"},
               {"period_ms", kMs,
                "Until the next step's start, so absent for the last; the seven that follow add up "
                "to it"}}),
          .recipe = {MapDeviceSteps, ReduceDeviceSteps},
          .reads_all_hosts = true};
}

}  // namespace fleetprof

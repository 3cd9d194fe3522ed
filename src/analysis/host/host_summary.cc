#include "analysis/host/host_summary.h"

#include "analysis/host/dependencies.h"
#include "analysis/host/graph/build_graph.h"
#include "analysis/host/steps/find_steps.h"
#include "base/discard.h"
#include "base/parallel.h"
#include "model/numbers.h"
#include "model/unspanned_work.h"

namespace fleetprof {
namespace {

constexpr size_t kManyOps = 2000;

DeviceKind KindOfDevices(const HostModel& model) {
  if (model.units.empty()) return {};
  DeviceModel device = model.importer->DescribeDevice(model, model.units[0].plane);
  return {std::move(device.name), model.UsesAccelerators(), device.peaks.gflop_per_s,
          device.memory_bytes && *device.memory_bytes < 0x1p60
              ? AsByteCount(static_cast<int64_t>(std::max(*device.memory_bytes, -1.0)))
              : std::nullopt};
}

HostSummary Outline(std::string name, const HostModel& model, ProgramRuns& runs) {
  const Trace& trace = model.trace;
  absl::Status unlinked;
  runs = model.importer->FindRuns(model, unlinked);
  HostSummary summary{
      .name = std::move(name),
      .events = trace.EventCount(),
      .devices = static_cast<size_t>(std::ranges::count_if(trace.planes, &Plane::IsAccelerator)),
      .unused_devices = model.unused_devices,
      .machine = trace.machine,
      .rank = trace.rank,
      .world_size = trace.world_size,
      .origin_unix_ns = trace.origin_unix_ns,
      .undated_origin_ns = trace.undated_origin_ns,
      .extent = {trace.begin, trace.end},
      .warnings = trace.warnings,
      .partial = model.partial,
      .steps = FindSteps(model, runs)};
  for (const WorkUnit& unit : model.units) summary.unit_names.push_back(unit.name);
  if (!unlinked.ok())
    summary.warnings.push_back("steps are not tied to their launches: " + MessageOf(unlinked));
  summary.warnings.insert(summary.warnings.end(), model.warnings.begin(), model.warnings.end());
  if (summary.events == 0)
    summary.warnings.emplace_back(
        "holds no events: its process was idle or hung during the capture");
  return summary;
}

}  // namespace

HostSummary Outline(std::string name, const HostModel& model) {
  ProgramRuns runs;
  return Outline(std::move(name), model, runs);
}

HostSummary Summarise(std::string name, const HostModel& model, ProgramLibrary& programs) {
  ProgramRuns runs;
  HostSummary summary = Outline(std::move(name), model, runs);
  const Importer& importer = *model.importer;
  absl::StatusOr<std::vector<Receive>> receives = importer.FindReceives(model);
  if (!receives.ok()) {
    summary.warnings.push_back("receives count as idle: " + MessageOf(receives.status()));
    receives.emplace();
  }
  const SpillVector<LabelledSpan> unspanned = UnspannedWork(model, *receives);
  absl::Status groups;
  absl::StatusOr<OpDescriptions> described;
  absl::StatusOr<MemoryOutline> memory;
  std::vector<OpTimes> op_times;
  AllAtOnce({
      [&] {
        summary.collectives = importer.FindCollectives(model, groups);
        summary.graph = BuildHostGraph(model, runs, summary.steps, summary.collectives, unspanned);
      },
      [&] { described = importer.DescribeOps(model, programs); },
      [&] { summary.self_times = MeasureSelfTimes(model, summary.steps, op_times); },
      [&] { memory = importer.OutlineMemory(model); },
      [&] { summary.breakdown = MeanOfUnits(BreakDownUnits(model, summary.steps, unspanned)); },
      [&] { summary.last = FindLastActivity(model, runs, summary.steps); },
      [&] { summary.dependencies = FindDependencies(model, runs, summary.steps); },
      [&] { summary.compilations = FindCompilations(model, programs); },
      [&] { summary.requests.list = importer.FindRequestSpans(model); },
  });
  if (!groups.ok())
    summary.warnings.push_back("collectives lack their sizes and groups: " + MessageOf(groups));
  if (!memory.ok())
    summary.warnings.push_back("its use of memory is not known: " + MessageOf(memory.status()));
  summary.memory = std::move(memory).value_or(MemoryOutline());
  summary.how_to_trace_python = model.how_to_trace_python;
  summary.chip = KindOfDevices(model);
  const StepRange measured = summary.steps.Measured();
  const HostSlice slice(model, summary.steps,
                        summary.steps.Count(measured) > 0 ? std::optional(measured) : std::nullopt,
                        programs);
  absl::StatusOr<OpDigest> digest =
      described.ok() ? DigestOps(slice, op_times, described->facts) : described.status();
  if (!digest.ok())
    summary.warnings.push_back("its ops lack their layers and FLOPs: " +
                               MessageOf(digest.status()));
  summary.ops = std::move(digest).value_or(OpDigest());
  if (described.ok() && described->facts.size() > kManyOps) Discard(std::move(described->facts));
  return summary;
}

}  // namespace fleetprof

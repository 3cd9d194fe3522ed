#include "analysis/self_time.h"

#include "analysis/numbers.h"
#include "analysis/program_runs.h"
#include "analysis/track_meter.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

// `by_op` holds each op's time on each unit.
std::vector<UnitExcess> CompareUnits(const std::map<std::string, std::vector<double>>& by_op,
                                     size_t units) {
  std::vector<UnitExcess> excesses(units);
  for (const auto& [op, times] : by_op) {
    std::vector<double> sorted = times;
    std::ranges::sort(sorted);
    for (size_t unit = 0; unit < units; ++unit) {
      UnitExcess& excess = excesses[unit];
      const double others = MedianOfOthers(sorted, times[unit]);
      excess.total_ms += times[unit] - others;
      if (times[unit] - others <= excess.op_ms - excess.others_op_ms) continue;
      excess = {excess.total_ms, op, times[unit], others};
    }
  }
  return excesses;
}

}  // namespace

SelfTimes MeasureSelfTimes(const Trace& trace, const Labels& labels, const HostSteps& steps,
                           std::span<const Overrun> overruns) {
  const std::vector<LabelledTrack> tracks = LabelledTracks(trace, labels);
  const StepRange whole = steps.Whole();
  std::vector<std::vector<TypeTime>> measured(tracks.size());
  ParallelFor(tracks.size(), [&](size_t i) {
    const Steps& own = steps.On(tracks[i].plane - trace.planes.data());
    measured[i] = MeterTrack(trace, tracks[i], overruns, own.Span(whole));
  });

  const double whole_steps = std::ranges::count(steps.list, false, &Step::cut);
  const size_t units = labels.unit_count();
  std::map<std::string, std::vector<double>> by_op;
  SelfTimes times;
  std::map<const Plane*, ProgramNames> programs;
  for (size_t i = 0; i < tracks.size(); ++i) {
    const Plane& plane = *tracks[i].plane;
    const ProgramNames& names = programs.try_emplace(&plane, plane).first->second;
    for (const TypeTime& time : measured[i]) {
      if (time.IsOp()) {
        const EventType& type = plane.types[time.type];
        OpTime& op = times.ops[{std::string(names.Of(type)), std::string(OpName(type))}];
        op.activity = tracks[i].labels[time.type].activity;
        op.count += time.count;
        op.self_ms += ToMs(time.self);
      }
      const std::optional<Suspect> suspect = SuspectOf(tracks[i], time);
      if (!suspect) continue;
      const double ms = ToMs(time.self_in_steps / whole_steps);
      times.suspects[*suspect] += time.IsOp() ? ms / units : ms;
      if (time.IsOp() && units > 1) {
        const int32_t unit = tracks[i].labels[time.type].unit;
        by_op.try_emplace(suspect->name, units).first->second[unit] += ms;
      }
    }
  }
  if (units > 1) times.units = CompareUnits(by_op, units);
  return times;
}

}  // namespace fleetprof

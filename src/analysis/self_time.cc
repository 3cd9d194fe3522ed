#include "analysis/self_time.h"

#include <array>

#include "analysis/numbers.h"
#include "analysis/program_runs.h"
#include "analysis/tracks.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

// Time is taken only from an enclosing event of the same family. So an op keeps the time of the
// runtime's spans inside it, and an annotation keeps that of the Python functions it calls.
enum Family : uint8_t { kOps, kSpans, kPythonFunctions, kIgnored };

Family FamilyOf(const LabelledTrack& labelled, uint32_t type) {
  const Label& label = labelled.labels[type];
  if (label.is_op) return kOps;
  if (labelled.plane->kind != Plane::Kind::kHost) return kIgnored;
  if (!label.is_python_frame) return kSpans;
  // A built-in, such as "$time sleep", says less than the function that calls it.
  const bool has_source = labelled.plane->types[type].name.find(".py:") != std::string_view::npos;
  return has_source && labelled.drives_steps ? kPythonFunctions : kIgnored;
}

struct TypeTime {
  uint32_t type;
  Family family;
  uint64_t count = 0;
  // Doubles, since overlapping events can add up to more than 2^63 picoseconds.
  double self = 0;
  double self_in_steps = 0;
};

class TrackMeter {
 public:
  TrackMeter(const LabelledTrack& labelled, Interval steps)
      : labelled_(labelled), steps_(steps), slots_(labelled.labels.size(), kNoSlot) {}

  void Add(const Overrun& overrun) {
    Charge(SlotOf(labelled_.track->type[overrun.event]), overrun.span, 1);
  }

  std::vector<TypeTime> Measure() && {
    const Track& track = *labelled_.track;
    for (size_t i = 0; i < track.size(); ++i) {
      if (track.duration[i] > 0) {
        Enter(SlotOf(track.type[i]), {track.start[i], track.end(i)});
      } else {
        ++times_[SlotOf(track.type[i])].count;
      }
    }
    for (const AggregatedEvent& event : track.aggregated) {
      TypeTime& time = times_[SlotOf(event.type)];
      time.count += event.occurrences;
      time.self += static_cast<double>(event.duration);
    }
    return std::move(times_);
  }

 private:
  static constexpr uint32_t kNoSlot = UINT32_MAX;

  struct Open {
    uint32_t slot;
    Picos end;
    Picos children_end;
  };

  uint32_t SlotOf(uint32_t type) {
    if (slots_[type] == kNoSlot) {
      slots_[type] = times_.size();
      times_.push_back({type, FamilyOf(labelled_, type)});
    }
    return slots_[type];
  }

  void Enter(uint32_t slot, Interval span) {
    const Family family = times_[slot].family;
    if (family == kIgnored) return;
    ++times_[slot].count;
    Charge(slot, span, 1);
    // An op is no part of the own time of the span that runs it.
    if (family == kOps) TakeFromParent(open_[kSpans], span);
    // Kernels of one stream may overlap, but none is another's child.
    if (labelled_.plane->kind == Plane::Kind::kGpu) return;
    TakeFromParent(open_[family], span);
    open_[family].push_back({slot, span.end, span.begin});
  }

  void TakeFromParent(std::vector<Open>& open, Interval span) {
    while (!open.empty() && open.back().end < span.end) open.pop_back();
    if (open.empty()) return;
    Open& parent = open.back();
    // Where children overlap each other, the parent loses that time once.
    if (span.end <= parent.children_end) return;
    Charge(parent.slot, {std::max(span.begin, parent.children_end), span.end}, -1);
    parent.children_end = span.end;
  }

  void Charge(uint32_t slot, Interval span, int sign) {
    const Picos in_steps = std::min(span.end, steps_.end) - std::max(span.begin, steps_.begin);
    times_[slot].self += static_cast<double>(sign * span.length());
    times_[slot].self_in_steps += static_cast<double>(sign * std::max<Picos>(in_steps, 0));
  }

  const LabelledTrack& labelled_;
  const Interval steps_;
  std::vector<uint32_t> slots_;  // By type, an index into times_.
  std::vector<TypeTime> times_;
  std::array<std::vector<Open>, kIgnored> open_;
};

std::optional<Suspect> SuspectOf(const LabelledTrack& labelled, const TypeTime& time) {
  using Place = Suspect::Place;
  const Activity activity = labelled.labels[time.type].activity;
  const EventType& type = labelled.plane->types[time.type];
  if (time.self_in_steps <= 0 || activity == Activity::kStep || activity == Activity::kCollective) {
    return std::nullopt;
  }
  if (time.family == kOps) return Suspect{Place::kOp, std::string(OpName(type)), activity};
  if (time.family == kPythonFunctions) {
    return Suspect{Place::kPythonFunction, std::string(type.name.substr(1)), activity};
  }
  return Suspect{labelled.drives_steps ? Place::kStepThread : Place::kOtherThread,
                 std::string(type.long_name), activity};
}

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
    TrackMeter meter(tracks[i], steps.On(tracks[i].plane - trace.planes.data()).Span(whole));
    for (const Overrun& each : overruns) {
      if (&trace.planes[each.plane].tracks[each.track] == tracks[i].track) meter.Add(each);
    }
    measured[i] = std::move(meter).Measure();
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
      if (time.family == kOps) {
        const EventType& type = plane.types[time.type];
        OpTime& op = times.ops[{std::string(names.Of(type)), std::string(OpName(type))}];
        op.activity = tracks[i].labels[time.type].activity;
        op.count += time.count;
        op.self_ms += ToMs(time.self);
      }
      const std::optional<Suspect> suspect = SuspectOf(tracks[i], time);
      if (!suspect) continue;
      const double ms = ToMs(time.self_in_steps / whole_steps);
      times.suspects[*suspect] += time.family == kOps ? ms / units : ms;
      if (time.family == kOps && units > 1) {
        const int32_t unit = tracks[i].labels[time.type].unit;
        by_op.try_emplace(suspect->name, units).first->second[unit] += ms;
      }
    }
  }
  if (units > 1) times.units = CompareUnits(by_op, units);
  return times;
}

}  // namespace fleetprof

#include "analysis/breakdown.h"

#include <array>
#include <map>

#include "analysis/numbers.h"
#include "analysis/tracks.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

// In order of priority.
enum Layer { kCompute, kCollective, kInput, kCopy, kYieldingCompute, kLayerCount };

using Layers = std::array<IntervalSet, kLayerCount>;

Layer LayerOf(const Label& label) {
  switch (label.activity) {
    case Activity::kCompute:
      return label.yields ? kYieldingCompute : kCompute;
    case Activity::kCollective:
      return kCollective;
    case Activity::kInput:
      return kInput;
    case Activity::kCopy:
      return kCopy;
    default:
      return kLayerCount;
  }
}

// By unit.
std::map<int32_t, Layers> LayersOfTrack(const LabelledTrack& labelled) {
  const Track& track = *labelled.track;
  std::map<int32_t, Layers> units;
  int32_t current_unit = Label::kNoUnit;
  Layers* current = nullptr;
  for (size_t i = 0; i < track.size(); ++i) {
    const Label& label = labelled.labels[track.type[i]];
    const Layer layer = LayerOf(label);
    if (layer == kLayerCount || label.unit == Label::kNoUnit) continue;
    if (label.unit != current_unit) current = &units[current_unit = label.unit];
    (*current)[layer].Append({track.start[i], track.end(i)});
  }
  return units;
}

class UnitTime {
 public:
  // Takes the unit's own layers out of `tracks`, and copies those that all units share.
  UnitTime(int32_t unit, std::vector<std::map<int32_t, Layers>>& tracks) {
    for (size_t layer = 0; layer < kLayerCount; ++layer) {
      std::vector<IntervalSet> parts;
      for (std::map<int32_t, Layers>& track : tracks) {
        if (const auto own = track.find(unit); own != track.end()) {
          parts.push_back(std::move(own->second[layer]));
        }
        if (const auto shared = track.find(Label::kAllUnits); shared != track.end()) {
          parts.push_back(shared->second[layer]);
        }
      }
      visible_[layer] = IntervalSet::Union(std::move(parts));
      if (layer == kCollective) collectives_ = visible_[layer];
    }
    // Compute is whatever else is busy, so its millions of intervals are never cut up.
    for (size_t layer = kCollective; layer < kYieldingCompute; ++layer) {
      for (size_t above = 0; above < layer; ++above) {
        visible_[layer] = visible_[layer].Without(visible_[above]);
      }
    }
    std::vector<IntervalSet> all(visible_.begin() + kCollective, visible_.end());
    all.push_back(std::move(visible_[kCompute]));
    busy_ = IntervalSet::Union(std::move(all));
  }

  bool WorksWithin(Interval window) const {
    const Breakdown times = Within(window);
    return times.compute + times.collectives > 0;
  }

  Breakdown Within(Interval window) const {
    const Picos busy = busy_.LengthWithin(window);
    const Picos collectives = visible_[kCollective].LengthWithin(window);
    const Picos input = visible_[kInput].LengthWithin(window);
    const Picos copies = visible_[kCopy].LengthWithin(window);
    return {.compute = ToMs(busy - collectives - input - copies),
            .collectives = ToMs(collectives),
            .input = ToMs(input),
            .copies = ToMs(copies),
            .idle = ToMs(window.length() - busy),
            .inside_collectives = ToMs(collectives_.LengthWithin(window))};
  }

 private:
  Layers visible_;
  IntervalSet collectives_;
  IntervalSet busy_;
};

// For each step that the host marks and launches something in, the time before its first launch.
std::vector<Interval> PreludesOf(const std::vector<LabelledTrack>& tracks, const Steps& steps) {
  std::vector<Interval> preludes;
  if (!steps.marked_on_host) return preludes;
  std::map<size_t, Picos> first_launch;
  for (const LabelledTrack& labelled : tracks) {
    const Track& track = *labelled.track;
    for (size_t i = 0; labelled.drives_steps && i < track.size(); ++i) {
      if (!labelled.labels[track.type[i]].launches) continue;
      if (const auto step = steps.At(track.start[i]))
        first_launch.try_emplace(*step, track.start[i]);
    }
  }
  for (const auto& [step, launch] : first_launch) {
    preludes.push_back({steps.list[step].window.begin, launch});
  }
  return preludes;
}

}  // namespace

void Breakdown::Add(const Breakdown& other, double weight) {
  compute += other.compute * weight;
  collectives += other.collectives * weight;
  input += other.input * weight;
  copies += other.copies * weight;
  idle += other.idle * weight;
  inside_collectives += other.inside_collectives * weight;
}

std::optional<HostBreakdown> BreakDown(const Trace& trace, const Labels& labels,
                                       const Steps& steps) {
  if (labels.unit_count() == 0) return std::nullopt;
  const std::vector<LabelledTrack> tracks = LabelledTracks(trace, labels);
  std::vector<std::map<int32_t, Layers>> layers(tracks.size());
  ParallelFor(tracks.size(), [&](size_t i) { layers[i] = LayersOfTrack(tracks[i]); });

  std::vector<HostBreakdown> units(labels.unit_count());
  ParallelFor(units.size(), [&](size_t unit) {
    const UnitTime time(static_cast<int32_t>(unit), layers);
    units[unit].capture = time.Within({trace.begin, trace.end});
    if (unit == 0) {
      const std::vector<Interval> preludes = PreludesOf(tracks, steps);
      const auto works = [&](Interval prelude) { return time.WorksWithin(prelude); };
      units[0].runs_behind_launches =
          2 * std::ranges::count_if(preludes, works) > std::ssize(preludes);
    }
    // A device that marks the same steps for itself may run them at other times.
    const Steps own = StepsOfDevice(trace, labels.PlaneOfUnit(unit));
    for (size_t i = 0; i < steps.list.size(); ++i) {
      const Picos begin = (own.list.size() == steps.list.size() ? own : steps).list[i].window.begin;
      units[unit].steps.push_back(time.Within({begin, begin + steps.list[i].window.length()}));
    }
  });

  HostBreakdown mean{.steps = std::vector<Breakdown>(steps.list.size()),
                     .runs_behind_launches = units[0].runs_behind_launches};
  const double weight = 1.0 / static_cast<double>(units.size());
  for (const HostBreakdown& unit : units) {
    mean.capture.Add(unit.capture, weight);
    for (size_t i = 0; i < mean.steps.size(); ++i) mean.steps[i].Add(unit.steps[i], weight);
  }
  return mean;
}

}  // namespace fleetprof

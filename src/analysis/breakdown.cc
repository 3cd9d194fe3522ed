#include "analysis/breakdown.h"

#include <map>

#include "analysis/time_ledger.h"
#include "analysis/unspanned_work.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

// For each step that the host marks and launches something in, the time before its first launch.
std::vector<Interval> PreludesOf(const std::vector<LabelledTrack>& tracks, const Steps& steps) {
  std::vector<Interval> preludes;
  if (!steps.marked_on_host) return preludes;
  std::map<size_t, Picos> first_launch;
  for (const LabelledTrack& labelled : tracks) {
    const Track& track = *labelled.track;
    for (size_t i = 0; labelled.drives_steps && i < track.size(); ++i) {
      if (!labelled.labels[track.type[i]].launches) continue;
      if (const auto step = steps.At(track.start[i])) {
        first_launch.try_emplace(*step, track.start[i]);
      }
    }
  }
  for (const auto& [step, launch] : first_launch) {
    preludes.push_back({steps.list[step].window.begin, launch});
  }
  return preludes;
}

// A device may run the host's steps at times of its own.
std::vector<Interval> StepWindowsOn(size_t plane, const HostSteps& steps) {
  std::vector<Interval> windows;
  for (size_t i = 0; i < steps.list.size(); ++i) {
    const Picos begin = steps.On(plane).list[i].window.begin;
    windows.push_back({begin, begin + steps.list[i].window.length()});
  }
  return windows;
}

// Fills in the units that run on `plane`.
void BreakDownPlane(const Plane& plane, const Trace& trace, const Labels& labels,
                    const HostSteps& steps, std::span<const LabelledSpan> unspanned,
                    std::vector<HostBreakdown>& units) {
  std::vector<LabelledTrack> tracks = LabelledTracks(trace, labels);
  const std::vector<Interval> preludes = PreludesOf(tracks, steps);
  std::erase_if(tracks, [&](const LabelledTrack& labelled) {
    return labelled.plane != &plane && labelled.plane->kind != Plane::Kind::kHost;
  });
  const std::vector<Interval> step_windows = StepWindowsOn(&plane - trace.planes.data(), steps);
  std::vector<Interval> windows = step_windows;
  windows.insert(windows.end(), preludes.begin(), preludes.end());
  windows.push_back({trace.begin, trace.end});

  std::vector<std::optional<TimeLedger>> ledgers(units.size());
  for (size_t unit = 0; unit < units.size(); ++unit) {
    if (&labels.PlaneOfUnit(unit) == &plane) ledgers[unit].emplace(windows);
  }
  ForEachSpan(tracks, unspanned, [&](const Label& label, Interval span) {
    if (label.unit >= 0 && ledgers[label.unit]) ledgers[label.unit]->Add(label, span);
    if (label.unit != Label::kAllUnits) return;
    for (std::optional<TimeLedger>& ledger : ledgers) {
      if (ledger) ledger->Add(label, span);
    }
  });

  for (size_t unit = 0; unit < units.size(); ++unit) {
    if (!ledgers[unit]) continue;
    TimeLedger& ledger = *ledgers[unit];
    ledger.Close();
    units[unit].capture = ledger.Within(windows.back());
    for (const Interval& window : step_windows) units[unit].steps.push_back(ledger.Within(window));
    const auto works = [&](Interval prelude) {
      const Breakdown times = ledger.Within(prelude);
      return times.compute + times.collectives > 0;
    };
    units[unit].runs_behind_launches =
        2 * std::ranges::count_if(preludes, works) > std::ssize(preludes);
  }
}

}  // namespace

double Breakdown::Total() const {
  double total = 0;
  for (const BreakdownPart& part : kBreakdownParts) total += this->*part.time;
  return total;
}

void Breakdown::Add(const Breakdown& other, double weight) {
  for (const BreakdownPart& part : kBreakdownParts) this->*part.time += other.*part.time * weight;
  inside_collectives += other.inside_collectives * weight;
}

const BreakdownPart& LargestPart(const Breakdown& times) {
  return *std::ranges::max_element(kBreakdownParts, {},
                                   [&](const BreakdownPart& part) { return times.*part.time; });
}

std::vector<HostBreakdown> BreakDownUnits(const Trace& trace, const Labels& labels,
                                          const HostSteps& steps,
                                          std::span<const LabelledSpan> unspanned) {
  std::vector<const Plane*> planes;
  for (size_t unit = 0; unit < labels.unit_count(); ++unit) {
    const Plane* plane = &labels.PlaneOfUnit(unit);
    if (planes.empty() || planes.back() != plane) planes.push_back(plane);
  }
  std::vector<HostBreakdown> units(labels.unit_count());
  ParallelFor(planes.size(), [&](size_t i) {
    BreakDownPlane(*planes[i], trace, labels, steps, unspanned, units);
  });
  return units;
}

std::optional<HostBreakdown> MeanOfUnits(std::span<const HostBreakdown> units) {
  if (units.empty()) return std::nullopt;
  HostBreakdown mean{.steps = std::vector<Breakdown>(units[0].steps.size()),
                     .runs_behind_launches = units[0].runs_behind_launches};
  const double weight = 1.0 / static_cast<double>(units.size());
  for (const HostBreakdown& unit : units) {
    mean.capture.Add(unit.capture, weight);
    for (size_t i = 0; i < mean.steps.size(); ++i) mean.steps[i].Add(unit.steps[i], weight);
  }
  return mean;
}

}  // namespace fleetprof

#include "analysis/host/breakdown.h"

#include "analysis/host/time_ledger.h"
#include "analysis/host/unspanned_work.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

// For each step that the host marks and launches something in, the time before its first launch.
std::vector<Interval> PreludesOf(const std::vector<LabelledTrack>& tracks, const Steps& steps) {
  std::vector<Interval> preludes;
  if (!steps.marked_on_host) return preludes;
  std::vector<Picos> first_launch(steps.list.size(), INT64_MAX);
  for (const LabelledTrack& labelled : tracks) {
    const Track& track = *labelled.track;
    for (size_t i = 0; labelled.drives_steps && i < track.size(); ++i) {
      if (!labelled.labels[track.type[i]].launches) continue;
      const std::optional<size_t> step = steps.At(track.start[i]);
      if (step && first_launch[*step] == INT64_MAX) first_launch[*step] = track.start[i];
    }
  }
  for (size_t step = 0; step < first_launch.size(); ++step) {
    if (first_launch[step] == INT64_MAX) continue;
    preludes.push_back({steps.list[step].window.begin, first_launch[step]});
  }
  return preludes;
}

// The tracks' spans among `unspanned`, so that each device need not go through the host's events.
// Those of one activity that touch are one.
std::vector<LabelledSpan> Joined(std::span<const LabelledTrack> tracks,
                                 std::span<const LabelledSpan> unspanned) {
  std::vector<LabelledSpan> joined;
  ForEachSpan(tracks, unspanned, [&](const Label& label, Interval span) {
    const auto is_shared = [](const Label& each) {
      return each.unit == Label::kAllUnits && !each.is_op;
    };
    LabelledSpan* last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && span.begin <= last->span.end && last->label.activity == label.activity &&
        is_shared(label) && is_shared(last->label)) {
      last->span.end = std::max(last->span.end, span.end);
    } else if (label.activity != Activity::kStep) {
      joined.push_back({label, span});
    }
  });
  return joined;
}

// A device may run the host's steps at times of its own.
std::vector<Interval> StepWindowsOn(size_t plane, const HostSteps& steps) {
  std::vector<Interval> windows;
  for (size_t i = 0; i < steps.list.size(); ++i) {
    const Picos begin = steps.On(plane).list[i].window.begin;
    const Picos room = std::max<Picos>(2 * kMaxPicos - begin, 0);
    windows.push_back({begin, begin + std::min(steps.list[i].window.length(), room)});
  }
  return windows;
}

struct PlaneWork {
  std::vector<LabelledTrack> tracks;
  std::vector<LabelledSpan> spans;  // What those tracks do not hold.
  std::vector<Interval> preludes;
};

// Fills in the units that run on `plane`.
void BreakDownPlane(const Plane& plane, const Trace& trace, const Labels& labels,
                    const HostSteps& steps, const PlaneWork& work, std::vector<HostBreakdown>& units) {
  const std::vector<Interval>& preludes = work.preludes;
  std::vector<LabelledTrack> tracks = work.tracks;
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
  ForEachSpan(tracks, work.spans, [&](const Label& label, Interval span) {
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
  PlaneWork work;
  std::vector<LabelledTrack> of_hosts;
  const std::vector<LabelledTrack> tracks = LabelledTracks(trace, labels);
  for (const LabelledTrack& labelled : tracks) {
    if (std::ranges::count(planes, labelled.plane) > 0) {
      work.tracks.push_back(labelled);
    } else if (labelled.plane->kind == Plane::Kind::kHost) {
      of_hosts.push_back(labelled);
    }
  }
  work.spans = Joined(of_hosts, unspanned);
  work.preludes = PreludesOf(tracks, steps);
  std::vector<HostBreakdown> units(labels.unit_count());
  ParallelFor(planes.size(),
              [&](size_t i) { BreakDownPlane(*planes[i], trace, labels, steps, work, units); });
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

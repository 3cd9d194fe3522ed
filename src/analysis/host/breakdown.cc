#include "analysis/host/breakdown.h"

#include "analysis/host/time_ledger.h"
#include "base/parallel.h"
#include "model/unspanned_work.h"

namespace fleetprof {
namespace {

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
    const Picos begin = steps.OfWork(plane).list[i].window.begin;
    const Picos room = std::max<Picos>(2 * kMaxPicos - begin, 0);
    windows.push_back({begin, begin + std::min(steps.list[i].window.length(), room)});
  }
  return windows;
}

struct PlaneWork {
  std::vector<LabelledTrack> tracks;
  std::vector<LabelledSpan> spans;  // What those tracks do not hold.
};

// Fills in the units that run on `plane`.
void BreakDownPlane(size_t plane, const HostModel& model, const HostSteps& steps,
                    const PlaneWork& work, std::vector<HostBreakdown>& units) {
  std::vector<LabelledTrack> tracks = work.tracks;
  std::erase_if(tracks, [&](const LabelledTrack& labelled) {
    return labelled.plane_index != plane && labelled.plane->kind != Plane::Kind::kHost;
  });
  const std::vector<Interval> step_windows = StepWindowsOn(plane, steps);
  std::vector<Interval> windows = step_windows;

  windows.push_back(model.job_extent);

  std::vector<std::optional<TimeLedger>> ledgers(units.size());
  for (size_t unit = 0; unit < units.size(); ++unit) {
    if (model.units[unit].plane == plane) ledgers[unit].emplace(windows);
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

std::vector<HostBreakdown> BreakDownUnits(const HostModel& model, const HostSteps& steps,
                                          std::span<const LabelledSpan> unspanned) {
  std::vector<size_t> planes;
  for (const WorkUnit& unit : model.units) {
    if (planes.empty() || planes.back() != unit.plane) planes.push_back(unit.plane);
  }
  PlaneWork work;
  std::vector<LabelledTrack> of_hosts;
  const std::vector<LabelledTrack> tracks = LabelledTracks(model);
  for (const LabelledTrack& labelled : tracks) {
    if (std::ranges::count(planes, labelled.plane_index) > 0) {
      work.tracks.push_back(labelled);
    } else if (labelled.plane->kind == Plane::Kind::kHost) {
      of_hosts.push_back(labelled);
    }
  }
  work.spans = Joined(of_hosts, unspanned);

  std::vector<HostBreakdown> units(model.units.size());
  ParallelFor(planes.size(),
              [&](size_t i) { BreakDownPlane(planes[i], model, steps, work, units); });
  return units;
}

std::optional<HostBreakdown> MeanOfUnits(std::span<const HostBreakdown> units) {
  if (units.empty()) return std::nullopt;
  HostBreakdown mean{.steps = std::vector<Breakdown>(units[0].steps.size())};
  const double weight = 1.0 / static_cast<double>(units.size());
  for (const HostBreakdown& unit : units) {
    mean.capture.Add(unit.capture, weight);
    for (size_t i = 0; i < mean.steps.size(); ++i) mean.steps[i].Add(unit.steps[i], weight);
  }
  return mean;
}

}  // namespace fleetprof

#include "analysis/host/steps/cut_steps.h"

#include <algorithm>
#include <utility>

namespace fleetprof {
namespace {

// Of the shortest other step.
constexpr double kLeastWholeLength = 0.75;

// The events of the accelerators' op lines before the steps, in each step, and after them.
std::vector<size_t> CountOps(const Trace& trace, const HostSteps& steps) {
  std::vector<size_t> counts(steps.list.size() + 2);
  for (size_t p = 0; p < trace.planes.size(); ++p) {
    const std::vector<Step>& own = steps.On(p).list;
    for (const Track& track : trace.planes[p].tracks) {
      if (track.role != TrackRole::kOps) continue;
      const Picos* from = track.start.begin();
      for (size_t i = 0; i <= own.size(); ++i) {
        const Picos edge = i < own.size() ? own[i].window.begin : own.back().window.end;
        const Picos* until = std::lower_bound(from, track.start.end(), edge);
        counts[i] += until - std::exchange(from, until);
      }
      counts.back() += track.start.end() - from;
    }
  }
  return counts;
}

}  // namespace

void MarkCutSteps(const HostModel& model, HostSteps& steps) {
  std::vector<Step>& list = steps.list;
  const std::vector<size_t> counts = CountOps(model.trace, steps);
  const auto ops_in = [&](size_t step) { return counts[step + 1]; };
  const auto length_of = [&](size_t step) { return list[step].device_length.value_or(0); };
  // A step that lacks some of a run's ops comes marked.
  const auto is_cut = [&](size_t step) { return !list[step].device_length || list[step].cut; };
  size_t first = 0;
  size_t last = list.size() - 1;
  while (first < last && is_cut(first)) ++first;
  while (first < last && is_cut(last)) --last;
  for (size_t step = 0; step < list.size(); ++step) list[step].cut = step < first || step > last;
  if (first == last || model.waits_for_steps || (!model.units.empty() && !model.UsesAccelerators()))
    return;
  const auto falls_short = [&](size_t edge) {
    const bool has_middle = last - first > 1;
    bool fewer_ops = true;
    bool shorter = true;
    for (size_t other = first + has_middle; other <= last - has_middle; ++other) {
      if (other == edge) continue;
      fewer_ops = fewer_ops && ops_in(edge) < ops_in(other);
      shorter = shorter && length_of(edge) < kLeastWholeLength * length_of(other);
    }
    // Two steps that differ in length alone may both be whole.
    return fewer_ops || (shorter && has_middle);
  };
  list[first].cut = counts.front() == 0 && falls_short(first);
  list[last].cut = counts.back() == 0 && falls_short(last);
}

}  // namespace fleetprof

#include "analysis/collectives.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/program_runs.h"
#include "analysis/tracks.h"

namespace fleetprof {
namespace {

struct Part {
  Interval span;
  int32_t unit;
};

// The parts of one instance overlap, and come from different units.
std::vector<Interval> JoinUnits(std::vector<Part> parts) {
  std::ranges::stable_sort(parts, {}, [](const Part& part) { return part.span.end; });
  std::vector<Interval> instances;
  std::vector<int32_t> joined;
  for (const Part& part : parts) {
    if (instances.empty() || part.span.begin > instances.back().end ||
        std::ranges::count(joined, part.unit) > 0) {
      instances.push_back(part.span);
      joined.clear();
    }
    instances.back() = {std::max(instances.back().begin, part.span.begin), part.span.end};
    joined.push_back(part.unit);
  }
  return instances;
}

}  // namespace

Collectives FindCollectives(const Trace& trace, const Labels& labels) {
  std::map<std::string, std::vector<Part>> parts;
  for (const LabelledTrack& labelled : LabelledTracks(trace, labels)) {
    if (std::ranges::none_of(labelled.labels, &Label::synchronises)) continue;
    const Track& track = *labelled.track;
    const ProgramNames programs(*labelled.plane);
    std::vector<std::vector<Part>*> list_of(labelled.labels.size());
    for (size_t i = 0; i < track.size(); ++i) {
      const Label& label = labelled.labels[track.type[i]];
      if (!label.synchronises) continue;
      std::vector<Part>*& list = list_of[track.type[i]];
      if (list == nullptr) {
        const EventType& type = labelled.plane->types[track.type[i]];
        list = &parts[fmt::format("{}/{}", programs.Of(type), OpName(type))];
      }
      list->push_back({{track.start[i], track.end(i)}, label.unit});
    }
  }
  Collectives collectives;
  for (auto& [name, list] : parts) collectives[name] = JoinUnits(std::move(list));
  return collectives;
}

size_t NearestEnd(const std::vector<Interval>& instances, double time) {
  const auto end_of = [](const Interval& instance) { return static_cast<double>(instance.end); };
  const size_t after = std::ranges::lower_bound(instances, time, {}, end_of) - instances.begin();
  if (after == 0) return 0;
  if (after == instances.size()) return after - 1;
  return time - end_of(instances[after - 1]) < end_of(instances[after]) - time ? after - 1 : after;
}

}  // namespace fleetprof

#include "analysis/host/steps/markers.h"

#include <charconv>
#include <numeric>

#include "base/text.h"

namespace fleetprof {
namespace {

Interval MarkerOf(const Step& step) {
  return {step.window.begin, step.window.begin + step.marker_length};
}

// Of several kinds, one that repeats goes before an epoch or the like, and training before the
// evaluation beside it. Then the one that covers the most time wins.
auto RankOf(const Steps& steps) {
  const auto is_named = [&](std::string_view word) {
    return ContainsIgnoringCase(steps.name, word);
  };
  double time = 0;
  for (const Step& step : steps.list) time += static_cast<double>(step.marker_length);
  return std::tuple(steps.list.size() > 1,
                    !is_named("eval") && !is_named("valid") && !is_named("test"), time);
}

// Whether one of its markers overlaps a marker of `others`, as one around an epoch does.
bool Overlaps(const Steps& kind, const Steps& others) {
  return std::ranges::any_of(kind.list, [&](const Step& step) {
    const Interval own = MarkerOf(step);
    const auto later = std::ranges::lower_bound(others.list, own.end, {},
                                                [](const Step& each) { return each.window.begin; });
    return later != others.list.begin() && MarkerOf(later[-1]).end > own.begin;
  });
}

bool IsPhaseOf(const Steps& kind, const Steps& main) {
  size_t steps = 0;
  std::optional<size_t> previous;
  for (const Step& step : kind.list) {
    const std::optional<size_t> around = main.At(step.window.begin);
    steps += around && around != std::exchange(previous, around);
  }
  return steps > 1 && 2 * steps >= main.list.size();
}

void AddTurns(Steps kind, MarkedSteps& marked) {
  std::vector<std::pair<Step, size_t>> all;
  for (size_t i = 0; i < marked.kind_of.size(); ++i)
    all.emplace_back(marked.turns.list[i], marked.kind_of[i]);
  for (const Step& step : std::exchange(kind.list, {})) all.emplace_back(step, marked.kinds.size());
  std::ranges::inplace_merge(all, all.begin() + marked.kind_of.size(), {},
                             [](const auto& each) { return each.first.window.begin; });
  marked.kinds.push_back(std::move(kind));
  marked.turns.list.clear();
  marked.kind_of.clear();
  for (const auto& [step, index] : all) {
    if (!marked.turns.list.empty()) {
      marked.turns.list.back().window.end = step.window.begin;
      marked.turns.list.back().has_period = true;
    }
    marked.turns.list.push_back(step);
    marked.kind_of.push_back(index);
  }
}

}  // namespace

Steps FromMarkers(std::vector<Marker> markers, std::string_view name) {
  std::ranges::stable_sort(markers, [](const Marker& a, const Marker& b) {
    return std::pair(a.span.begin, b.span.end) < std::pair(b.span.begin, a.span.end);
  });
  Steps steps{.name = std::string(name), .numbered = !markers.empty()};
  for (const Marker& marker : markers) {
    if (marker.span.length() == 0) continue;
    if (!steps.list.empty()) {
      Step& previous = steps.list.back();
      // Several threads may mark one step, each for its own device.
      const bool is_same = marker.number ? marker.number == previous.number : true;
      if (marker.span.begin == previous.window.begin ||
          (marker.span.begin < previous.window.end && is_same))
        continue;
      previous.window.end = marker.span.begin;
      previous.has_period = true;
      steps.numbered = steps.numbered && marker.number > previous.number;
    }
    steps.numbered = steps.numbered && marker.number.has_value();
    steps.list.push_back(
        {marker.span, marker.own_length.value_or(marker.span.length()), marker.number.value_or(0)});
  }
  for (size_t i = 0; !steps.numbered && i < steps.list.size(); ++i) steps.list[i].number = i;
  return steps;
}

std::pair<std::string_view, std::optional<int64_t>> SplitStepName(std::string_view name) {
  const size_t digits = name.find_last_not_of("0123456789") + 1;
  int64_t number = 0;
  const bool has_number =
      std::from_chars(name.begin() + digits, name.end(), number).ec == std::errc();
  if (digits == 0) return {"step", has_number ? std::optional(number) : std::nullopt};
  if (name[digits - 1] != ' ' || !has_number) return {name, std::nullopt};
  return {name.substr(0, digits - 1), number};
}

Steps MarkedSteps::Select(const Steps& all, size_t kind) const {
  Steps steps = kinds[kind];
  for (size_t i = 0; i < all.list.size(); ++i) {
    if (kind_of[i] == kind) steps.list.push_back(all.list[i]);
  }
  return steps;
}

MarkedSteps FindMarkedSteps(const Trace& trace) {
  std::map<std::string_view, std::vector<Marker>> by_name;
  bool are_inferred = false;
  for (const Plane& plane : trace.planes) {
    if (plane.kind != Plane::Kind::kHost) continue;
    for (const Track& track : plane.tracks) {
      for (const StepMarker& marker : track.step_markers) {
        const auto [name, number] = marker.kind.empty()
                                        ? SplitStepName(plane.types[marker.type].name)
                                        : std::pair(marker.kind, std::optional<int64_t>());
        are_inferred = are_inferred || marker.is_inferred;
        by_name[name].push_back({{marker.start, marker.start + marker.duration},
                                 marker.number ? marker.number : number});
      }
    }
  }
  std::vector<Steps> kinds;
  for (auto& [name, markers] : by_name) {
    Steps kind = FromMarkers(std::move(markers), name);
    kind.inferred = are_inferred;
    if (!kind.list.empty()) kinds.push_back(std::move(kind));
  }
  // With more, the names are those of single steps, and not of kinds.
  constexpr size_t kMostKinds = 16;
  std::vector<size_t> order(kinds.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t kind) { return RankOf(kinds[kind]); });
  order.resize(std::min(order.size(), kMostKinds));
  MarkedSteps marked;
  for (const size_t index : order) {
    const Steps& kind = kinds[index];
    if (Overlaps(kind, marked.turns)) continue;
    if (index != order[0] && IsPhaseOf(kind, kinds[order[0]])) {
      marked.phases.push_back(kind);
    } else {
      AddTurns(kind, marked);
    }
  }
  return marked;
}

}  // namespace fleetprof

#include "model/steps.h"

#include <span>

namespace fleetprof {
namespace {

std::span<const Step> Among(const std::vector<Step>& list, StepRange range) {
  const auto first = std::ranges::lower_bound(list, range.first, {}, &Step::number);
  return {first, std::ranges::upper_bound(first, list.end(), range.last, {}, &Step::number)};
}

}  // namespace

Interval Steps::Span(StepRange range) const {
  const std::span<const Step> steps = Among(list, range);
  return steps.empty() ? Interval{0, 0}
                       : Interval{steps.front().window.begin, steps.back().window.end};
}

Windows Steps::WindowsOf(StepRange range) const {
  Windows windows;
  for (const Step& step : Among(list, range)) {
    if (windows.list.empty() || windows.list.back().end < step.window.begin)
      windows.list.push_back(step.window);
    windows.list.back().end = step.window.end;
  }
  return windows;
}

StepRange Steps::Measured() const {
  const std::span<const Step> whole = Among(list, Whole());
  if (whole.size() < 2 || whole.back().has_period) return Whole();
  return {whole.front().number, whole[whole.size() - 2].number};
}

size_t Steps::Count(StepRange range) const { return Among(list, range).size(); }

StepRange Steps::Whole() const {
  const auto first = std::ranges::find(list, false, &Step::cut);
  if (first == list.end()) return {1, 0};
  return {first->number, (std::ranges::find(first, list.end(), true, &Step::cut) - 1)->number};
}

std::optional<size_t> Steps::At(Picos time) const {
  // Callers mostly go along in time.
  thread_local size_t last = 0;
  for (size_t near = last; near < std::min(last + 2, list.size()); ++near) {
    if (list[near].window.Holds(time)) return last = near;
  }
  const auto found =
      std::ranges::upper_bound(list, time, {}, [](const Step& step) { return step.window.end; });
  if (found == list.end() || found->window.begin > time) return std::nullopt;
  return last = found - list.begin();
}

const Steps& HostSteps::OfWork(size_t plane) const {
  const auto own = by_device.find(plane);
  return own == by_device.end() ? *this : own->second;
}

const Steps& HostSteps::On(size_t plane) const {
  const auto own = by_host_plane.find(plane);
  return own == by_host_plane.end() ? OfWork(plane) : own->second;
}

}  // namespace fleetprof

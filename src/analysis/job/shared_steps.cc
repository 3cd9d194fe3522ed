#include "analysis/job/shared_steps.h"

#include <fmt/format.h>

#include <algorithm>

namespace fleetprof {
namespace {

constexpr StepRange kNoSteps{INT64_MAX, INT64_MIN};

std::vector<StepRange> ByNumber(std::span<const HostSummary> hosts) {
  StepRange shared;
  for (const HostSummary& host : hosts) {
    if (!host.steps.list.empty()) shared = shared.Within(host.steps.Whole());
  }
  return std::vector(hosts.size(), shared);
}

// The steps whose middle lies in the time that every host's steps cover.
std::vector<StepRange> ByTime(std::span<const HostSummary> hosts,
                              std::span<const HostClock> clocks) {
  double begin = -HUGE_VAL;
  double end = HUGE_VAL;
  for (size_t h = 0; h < hosts.size(); ++h) {
    if (hosts[h].steps.list.empty()) continue;
    const Interval span = hosts[h].steps.Span(hosts[h].steps.Whole());
    begin = std::max(begin, span.begin + clocks[h].shift);
    end = std::min(end, span.end + clocks[h].shift);
  }
  std::vector<StepRange> ranges(hosts.size(), kNoSteps);
  for (size_t h = 0; h < hosts.size(); ++h) {
    for (const Step& step : hosts[h].steps.list) {
      const double middle = step.window.begin + step.window.length() / 2.0 + clocks[h].shift;
      if (middle >= begin && middle <= end) {
        ranges[h] = {std::min(ranges[h].first, step.number), step.number};
      }
    }
  }
  return ranges;
}

}  // namespace

bool AreApart(const Steps& a, const Steps& b) {
  // Steps with no numbers of their own count from 0.
  const auto has_numbers = [](const Steps& steps) {
    return !steps.list.empty() && (steps.numbered || steps.list.front().number > 0);
  };
  return has_numbers(a) && has_numbers(b) &&
         (a.list.back().number < b.list.front().number ||
          b.list.back().number < a.list.front().number);
}

std::vector<std::pair<size_t, std::string>> WarnOfStepsApart(std::span<const HostSummary> hosts) {
  std::vector<const HostSummary*> stepping;
  for (const HostSummary& host : hosts) {
    if (!host.steps.list.empty()) stepping.push_back(&host);
  }
  std::vector<std::pair<size_t, std::string>> warnings;
  if (stepping.empty()) return warnings;
  std::ranges::stable_sort(stepping, {},
                           [](const HostSummary* host) { return host->steps.list.front().number; });
  const HostSummary& usual = *stepping[(stepping.size() - 1) / 2];
  for (size_t h = 0; h < hosts.size(); ++h) {
    if (!AreApart(hosts[h].steps, usual.steps)) continue;
    const std::vector<Step>& own = hosts[h].steps.list;
    warnings.emplace_back(
        h,
        fmt::format(
            "{} recorded steps {} to {}, and {} steps {} to {}, so the two are compared "
            "only if their collectives show that they ran together: check that its clock is right, "
            "and that it is of the same job",
            hosts[h].name, own.front().number, own.back().number, usual.name,
            usual.steps.list.front().number, usual.steps.list.back().number));
  }
  return warnings;
}

std::vector<StepRange> SharedSteps(std::span<const HostSummary> hosts,
                                   std::span<const HostClock> clocks) {
  const bool numbered = std::ranges::all_of(hosts, [](const HostSummary& host) {
    return host.steps.numbered || host.steps.list.empty();
  });
  std::vector<StepRange> ranges = numbered ? ByNumber(hosts) : ByTime(hosts, clocks);
  for (size_t h = 0; h < hosts.size(); ++h) {
    if (ranges[h].first > ranges[h].last) ranges[h] = hosts[h].steps.Whole();
  }
  return ranges;
}

}  // namespace fleetprof

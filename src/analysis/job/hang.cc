#include "analysis/job/hang.h"
#include <algorithm>

namespace fleetprof {
namespace {

constexpr double kSecond = 1e12;
constexpr double kLeastSilence = 0.5 * kSecond;
constexpr double kLeastSilentSteps = 5;
// The last step may hold the hang itself.
double LongestStep(const Steps& steps) {
  Picos longest = 0;
  for (size_t i = 0; i + 1 < std::max<size_t>(steps.list.size(), 2); ++i)
    longest = std::max(longest, steps.list[i].window.length());
  return static_cast<double>(longest);
}

double MiddleStep(const Steps& steps) {
  return static_cast<double>(steps.list[(steps.list.size() - 1) / 2].window.length());
}

}  // namespace

std::optional<Hang> DescribeEnd(std::span<const HostSummary> hosts,
                                std::span<const HostClock> clocks) {
  std::vector<size_t> stepping;
  Hang hang{{-HUGE_VAL, -HUGE_VAL}};
  for (size_t h = 0; h < hosts.size(); ++h) {
    // A server rests between requests, and lost events look like silence.
    if (hosts[h].partial || (hosts[h].steps.inferred && !hosts[h].requests.list.empty()))
      return std::nullopt;
    if (hosts[h].steps.list.empty()) continue;
    stepping.push_back(h);
    const Moment own = clocks[h].MomentOf({hosts[h].last.last_start, hosts[h].last.window_end});
    hang.silence = {std::max(hang.silence.begin, own.begin), std::max(hang.silence.end, own.end)};
  }
  if (stepping.empty()) return std::nullopt;
  const double step = MiddleStep(hosts[stepping[0]].steps);

  // Those that wait have entered a collective, marked more steps, or launched one more.
  const auto place_of = [&](size_t h) {
    return std::pair(hosts[h].last.is_in_collective, hosts[h].last.marked_step);
  };
  const auto launched = [&](size_t h) {
    return static_cast<double>(hosts[h].last.last_launch) + clocks[h].shift;
  };
  std::ranges::stable_sort(stepping, {},
                           [&](size_t h) { return std::pair(place_of(h), launched(h)); });
  const size_t first = stepping[0];
  const bool others_wait = hosts[stepping.back()].last.is_in_collective;
  std::ranges::copy_if(stepping, std::back_inserter(hang.behind), [&](size_t h) {
    return place_of(h) == place_of(first) &&
           (others_wait || launched(h) - launched(first) < step / 2);
  });
  if (hang.behind.size() == stepping.size()) hang.behind.clear();
  return hang;
}

std::optional<Hang> FindHang(std::span<const HostSummary> hosts,
                             std::span<const HostClock> clocks) {
  const std::optional<Hang> hang = DescribeEnd(hosts, clocks);
  if (!hang) return std::nullopt;
  std::optional<double> step;
  double longest_step = 0;
  bool is_stuck = false;
  for (const HostSummary& host : hosts) {
    if (host.steps.list.empty()) continue;
    if (!step) step = MiddleStep(host.steps);
    longest_step = std::max(longest_step, LongestStep(host.steps));
    // A job that stops its own profiler may rest before it does, and stopping takes time.
    is_stuck = is_stuck || host.last.is_timed || host.last.is_in_collective ||
               (host.last.has_unfinished_work && !hang->behind.empty());
  }
  const double silence = hang->silence.end - hang->silence.begin;
  const double least = std::max({kLeastSilence, kLeastSilentSteps * *step, 2 * longest_step});
  return is_stuck && silence >= least ? hang : std::nullopt;
}

}  // namespace fleetprof

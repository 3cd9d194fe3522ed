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

}  // namespace

std::optional<Hang> FindHang(std::span<const HostSummary> hosts,
                             std::span<const HostClock> clocks) {
  std::vector<size_t> stepping;
  Hang hang{{-HUGE_VAL, -HUGE_VAL}};
  double longest_step = 0;
  for (size_t h = 0; h < hosts.size(); ++h) {
    // A server rests between requests, and lost events look like silence.
    if (hosts[h].partial || (hosts[h].steps.inferred && !hosts[h].requests.list.empty()))
      return std::nullopt;
    if (hosts[h].steps.list.empty()) continue;
    stepping.push_back(h);
    const Moment own = clocks[h].MomentOf({hosts[h].last.last_start, hosts[h].last.window_end});
    hang.silence = {std::max(hang.silence.begin, own.begin), std::max(hang.silence.end, own.end)};
    longest_step = std::max(longest_step, LongestStep(hosts[h].steps));
  }
  if (stepping.empty()) return std::nullopt;
  const Steps& steps = hosts[stepping[0]].steps;
  const double step = static_cast<double>(steps.list[(steps.list.size() - 1) / 2].window.length());
  const double silence = hang.silence.end - hang.silence.begin;
  if (silence < std::max({kLeastSilence, kLeastSilentSteps * step, 2 * longest_step}))
    return std::nullopt;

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
  // A job that stops its own profiler may rest before it does, and stopping takes time.
  const bool is_stuck = std::ranges::any_of(stepping, [&](size_t h) {
    const LastActivity& last = hosts[h].last;
    return last.is_timed || last.is_in_collective ||
           (last.has_unfinished_work && !hang.behind.empty());
  });
  return is_stuck ? std::optional(hang) : std::nullopt;
}

}  // namespace fleetprof

#include "analysis/waiting.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/numbers.h"
#include "base/parallel.h"

namespace fleetprof {
namespace {

// One host's instances of one collective.
struct Participant {
  const std::vector<Interval>* instances;
  double shift;

  double Begin(size_t i) const { return static_cast<double>((*instances)[i].begin) + shift; }
  double End(size_t i) const { return static_cast<double>((*instances)[i].end) + shift; }

  std::optional<size_t> EndingNear(double time, double tolerance) const {
    const size_t nearest = NearestEnd(*instances, time - shift);
    return std::abs(End(nearest) - time) <= tolerance ? std::optional(nearest) : std::nullopt;
  }
};

// One collective across its hosts. Its instances are those of the first of them.
struct Meetings {
  std::vector<Participant> participants;
  double tolerance = 0;
  // For each instance; absent where a host did not record it.
  std::vector<std::optional<double>> last_arrival;

  const Participant& first() const { return participants.front(); }

  void FindArrivals() {
    const size_t count = first().instances->size();
    // Half the usual distance between two instances.
    tolerance = count == 1 ? std::max(first().End(0) - first().Begin(0), 1e9)
                           : (first().End(count - 1) - first().End(0)) / (2.0 * (count - 1));
    last_arrival.assign(count, -HUGE_VAL);
    for (const Participant& participant : participants) {
      for (size_t i = 0; i < count; ++i) {
        const std::optional<size_t> own =
            &participant == &first() ? i : participant.EndingNear(first().End(i), tolerance);
        if (!own) last_arrival[i].reset();
        if (last_arrival[i]) last_arrival[i] = std::max(*last_arrival[i], participant.Begin(*own));
      }
    }
  }
};

// The steps of one host, as the bins that every host's waits are counted in.
struct Bins {
  const Steps* steps;
  double shift;

  // Just before its end, since a step's last collective may end with the step.
  std::optional<size_t> Of(const Meetings& meetings, size_t instance) const {
    const double time = meetings.first().End(instance) - shift - 1000;
    return steps->At(static_cast<Picos>(std::clamp<double>(time, -kMaxPicos, kMaxPicos)));
  }
};

// The steps from the first to the last with collectives, less those where one is incomplete.
std::vector<size_t> CompleteSteps(const std::map<std::string_view, Meetings>& collectives,
                                  const Bins& bins) {
  std::vector<bool> spoiled(bins.steps->list.size());
  size_t first = spoiled.size();
  size_t last = 0;
  for (const auto& [name, meetings] : collectives) {
    for (size_t i = 0; i < meetings.last_arrival.size(); ++i) {
      const std::optional<size_t> step = bins.Of(meetings, i);
      if (!step) continue;
      if (!meetings.last_arrival[i]) {
        spoiled[*step] = true;
      } else {
        first = std::min(first, *step);
        last = std::max(last, *step + 1);
      }
    }
  }
  std::vector<size_t> complete;
  for (size_t step = first; step < last; ++step) {
    if (!spoiled[step]) complete.push_back(step);
  }
  return complete;
}

// By step, the stretches of the host's own time in which it waits.
std::vector<std::vector<Interval>> WaitsOf(const HostSummary& host, double shift,
                                           const std::map<std::string_view, Meetings>& collectives,
                                           const Bins& bins) {
  std::vector<std::vector<Interval>> waits(bins.steps->list.size());
  for (const auto& [name, instances] : host.collectives) {
    const auto found = collectives.find(name);
    if (found == collectives.end()) continue;
    const Meetings& meetings = found->second;
    for (const Interval& own : instances) {
      const std::optional<size_t> i =
          meetings.first().EndingNear(own.end + shift, meetings.tolerance);
      if (!i || !meetings.last_arrival[*i]) continue;
      const double until =
          std::clamp<double>(*meetings.last_arrival[*i] - shift, own.begin, own.end);
      if (const std::optional<size_t> step = bins.Of(meetings, *i)) {
        waits[*step].push_back({own.begin, std::llround(until)});
      }
    }
  }
  return waits;
}

}  // namespace

Waiting MeasureWaiting(std::span<const HostSummary> hosts, std::span<const HostClock> clocks) {
  Waiting waiting;
  std::optional<Bins> bins;
  std::map<std::string_view, Meetings> collectives;
  for (size_t h = 0; h < hosts.size(); ++h) {
    if (!clocks[h].offset || hosts[h].collectives.empty()) continue;
    waiting.hosts.push_back(h);
    if (!bins && !hosts[h].steps.list.empty()) bins = {&hosts[h].steps, clocks[h].shift};
    for (const auto& [name, instances] : hosts[h].collectives) {
      collectives[name].participants.push_back({&instances, clocks[h].shift});
    }
  }
  if (waiting.hosts.size() < 2) return {};
  if (!bins) return waiting;

  std::erase_if(collectives,
                [](const auto& entry) { return entry.second.participants.size() < 2; });
  for (auto& [name, meetings] : collectives) meetings.FindArrivals();

  const std::vector<size_t> complete = CompleteSteps(collectives, *bins);
  for (const size_t step : complete) {
    const Interval window = bins->steps->list[step].window;
    waiting.steps.push_back({window.begin + bins->shift, window.end + bins->shift,
                             std::vector<double>(waiting.hosts.size())});
  }
  ParallelFor(waiting.hosts.size(), [&](size_t column) {
    const size_t h = waiting.hosts[column];
    const auto waits = WaitsOf(hosts[h], clocks[h].shift, collectives, *bins);
    for (size_t row = 0; row < complete.size(); ++row) {
      waiting.steps[row].wait_ms[column] = ToMs(CoveredLength(waits[complete[row]]));
    }
  });
  return waiting;
}

}  // namespace fleetprof

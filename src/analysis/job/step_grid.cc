#include "analysis/job/step_grid.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analysis/job/shared_steps.h"

namespace fleetprof {
namespace {

using Waits = std::vector<std::optional<double>>;

// Hosts with markers say more about a step than those without, and hosts with ops say more still.
int Authority(const HostSummary& host) {
  return host.steps.list.empty() ? 0 : 1 + 2 * !host.steps.inferred + host.breakdown.has_value();
}

// What to add to the numbers of host `h` to get those of the `reference`.
int64_t NumberShift(const Job& job, size_t h, size_t reference) {
  const HostSummary& host = job.hosts[h];
  const HostSummary& other = job.hosts[reference];
  if (host.steps.list.empty() || (host.steps.numbered && other.steps.numbered) ||
      AreApart(host.steps, other.steps))
    return 0;
  int64_t shift = 0;
  for (const Step& step : host.steps.list) {
    const Moment moment = job.clocks[h].MomentOf(step.window);
    const auto same = StepAt(other, job.clocks[reference], (moment.begin + moment.end) / 2);
    if (step.cut || !same) continue;
    int64_t end = 0;
    const bool overflows =
        __builtin_sub_overflow(other.steps.list[*same].number, step.number, &shift) ||
        __builtin_add_overflow(host.steps.list.front().number, shift, &end) ||
        __builtin_add_overflow(host.steps.list.back().number, shift, &end);
    return overflows ? 0 : shift;
  }
  return shift;
}

std::vector<HostStep> StepsOf(const HostSummary& host, const HostClock& clock, const Waits& waits,
                              int64_t shift) {
  std::vector<HostStep> steps;
  steps.reserve(host.steps.list.size());
  for (size_t i = 0; i < host.steps.list.size(); ++i) {
    const Step& step = host.steps.list[i];
    if (step.cut) continue;
    HostStep own{
        .number = step.number + shift,
        .start_ms = ToMs(clock.MomentOf(step.window).begin),
        .length_ms = static_cast<float>(ToMs(step.window.length())),
        .period_ms = static_cast<float>(step.has_period ? ToMs(step.window.length()) : NAN),
        .wait_ms = static_cast<float>(waits[i].value_or(NAN)),
        .late_ms = NAN};
    for (size_t p = 0; p < kBreakdownParts.size(); ++p) {
      own.part_ms[p] = static_cast<float>(
          host.breakdown ? host.breakdown->steps[i].*kBreakdownParts[p].time : NAN);
    }
    steps.push_back(own);
  }
  return steps;
}

// Adds up the hosts' parts in each step.
class StepSums {
 public:
  void Add(const Job& job, size_t h, const Waits& waits, int64_t shift) {
    const HostSummary& host = job.hosts[h];
    for (size_t i = 0; i < host.steps.list.size(); ++i) {
      const Step& step = host.steps.list[i];
      const int64_t number = step.number + shift;
      const JobStep first{.number = number, .moment = job.clocks[h].MomentOf(step.window)};
      Sum& sum = sums_.try_emplace(number, Sum{.step = first}).first->second;
      ++sum.hosts;
      sum.step.moment = {std::min(sum.step.moment.begin, first.moment.begin),
                         std::max(sum.step.moment.end, first.moment.end)};
      sum.step.period_ms += ToMs(step.window.length());
      sum.step.counted = sum.step.counted && job.counted[h].Holds(step);
      sum.step.has_period = sum.step.has_period && step.has_period;
      if (!host.breakdown) continue;
      const Breakdown& times = host.breakdown->steps[i];
      (sum.step.times ? *sum.step.times : sum.step.times.emplace()).Add(times, 1);
      // A wait that compute hides is in no part.
      if (waits[i]) {
        sum.step.waiting_ms =
            sum.step.waiting_ms.value_or(0) + std::min(*waits[i], times.collectives);
      }
    }
  }

  std::vector<JobStep> Means() const {
    std::vector<JobStep> steps;
    for (const auto& [number, sum] : sums_) {
      JobStep& step = steps.emplace_back(sum.step);
      step.period_ms /= sum.hosts;
      if (step.waiting_ms) *step.waiting_ms /= sum.hosts;
      if (sum.step.times) step.times.emplace().Add(*sum.step.times, 1 / sum.hosts);
    }
    return steps;
  }

 private:
  struct Sum {
    JobStep step;
    double hosts = 0;
  };

  std::map<int64_t, Sum> sums_;
};

// Only the waits of hosts that wait for each other can be compared.
void AddLateness(const SyncDomain& domain, std::vector<std::vector<HostStep>>& hosts) {
  std::map<int64_t, std::vector<HostStep*>> by_number;
  for (const std::vector<size_t>& devices : domain.ByHost()) {
    for (HostStep& step : hosts[domain.devices[devices.front()].host]) {
      if (!std::isnan(step.wait_ms)) by_number[step.number].push_back(&step);
    }
  }
  std::vector<double> sorted;
  for (const auto& [number, steps] : by_number) {
    if (steps.size() < 2) continue;
    sorted.clear();
    for (const HostStep* step : steps) sorted.push_back(step->wait_ms);
    std::ranges::sort(sorted);
    for (HostStep* step : steps) {
      const double late = std::max(MedianOfOthers(sorted, step->wait_ms) - step->wait_ms, 0.0);
      step->late_ms = std::fmax(step->late_ms, static_cast<float>(late));
    }
  }
}

}  // namespace

size_t StepGrid::MemoryBytes() const {
  size_t bytes = steps.size() * sizeof(JobStep);
  for (const std::vector<HostStep>& host : hosts) bytes += host.size() * sizeof(HostStep);
  return bytes;
}

StepGrid MakeStepGrid(const Job& job) {
  StepGrid grid;
  if (job.hosts.empty()) return grid;
  const std::vector<Waits> waits = WaitsByStep(job.hosts, job.domains);
  const auto rank = [](const HostSummary& host) {
    return std::pair(Authority(host), host.steps.list.size());
  };
  const size_t reference = std::ranges::max_element(job.hosts, {}, rank) - job.hosts.begin();
  StepSums sums;
  for (size_t h = 0; h < job.hosts.size(); ++h) {
    const int64_t shift = NumberShift(job, h, reference);
    grid.hosts.push_back(StepsOf(job.hosts[h], job.clocks[h], waits[h], shift));
    if (Authority(job.hosts[h]) == Authority(job.hosts[reference])) {
      sums.Add(job, h, waits[h], shift);
    }
  }
  grid.steps = sums.Means();
  for (const SyncDomain& domain : job.domains) {
    if (domain.SpansHosts()) AddLateness(domain, grid.hosts);
  }
  return grid;
}

}  // namespace fleetprof

#include "analysis/job/waiting.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "base/parallel.h"

namespace fleetprof {
namespace {

using Groups = std::vector<const ProcessGroup*>;

// The groups that are joined by common members, under the first of their devices.
std::map<Device, Groups> JoinGroups(std::span<const ProcessGroup> groups) {
  std::map<Device, Device> leaders;
  const auto leader_of = [&](Device device) -> Device& {
    Device* leader = &leaders.try_emplace(device, device).first->second;
    while (*leader != device) {
      device = *leader = leaders[*leader];
      leader = &leaders[device];
    }
    return *leader;
  };
  for (const ProcessGroup& group : groups) {
    for (const Member& member : group.members) {
      Device& own = leader_of(member.device);
      Device& first = leader_of(group.members.front().device);
      own = first = std::min(own, first);
    }
  }
  std::map<Device, Groups> joined;
  for (const ProcessGroup& group : groups) {
    if (group.members.size() > 1) joined[leader_of(group.members.front().device)].push_back(&group);
  }
  return joined;
}

// One device's waits for other hosts, by the steps of its own host.
class OwnStepWaits {
 public:
  // Each is called with the time at which all members of a collective had arrived.
  void Add(const Steps& steps, Picos all_there, Interval wait) {
    if (StepWaits* step = At(steps, all_there)) step->waits.push_back(wait);
  }
  void AddUncounted(const Steps& steps, Picos all_there) {
    if (StepWaits* step = At(steps, all_there)) step->is_spoiled = true;
  }

  // A step with no collective has no wait, if it lies between two that have one.
  std::vector<std::optional<double>> InMs() {
    std::vector<std::optional<double>> times(steps_.size());
    while (!steps_.empty() && steps_.back().waits.empty()) steps_.pop_back();
    bool has_begun = false;
    for (size_t i = 0; i < steps_.size(); ++i) {
      has_begun = has_begun || !steps_[i].waits.empty();
      if (has_begun && !steps_[i].is_spoiled) times[i] = ToMs(CoveredLength(steps_[i].waits));
    }
    return times;
  }

 private:
  struct StepWaits {
    SpillVector<Interval> waits;
    bool is_spoiled = false;
  };

  StepWaits* At(const Steps& steps, Picos time) {
    steps_.resize(steps.list.size());
    const std::optional<size_t> step = steps.At(time);
    return step ? &steps_[*step] : nullptr;
  }

  std::vector<StepWaits> steps_;
};

// Counts a domain's waits by the steps of one of its hosts.
class WaitCounter {
 public:
  WaitCounter(const Groups& groups, const HostSummary& host, const HostClock& clock,
              Moment recorded)
      : groups_(groups), host_(host), clock_(clock), recorded_(recorded) {}

  void Fill(SyncDomain& domain, std::span<const HostSummary> hosts, StepRange wanted) const {
    const std::vector<size_t> complete = CompleteSteps(wanted);
    std::vector<bool> is_counted(host_.steps.list.size());
    domain.host_wait_ms_by_own_step.resize(domain.devices.size());
    for (const size_t step : complete) {
      is_counted[step] = true;
      const Interval window = host_.steps.list[step].window;
      const std::vector<double> zeros(domain.devices.size());
      domain.steps.push_back(
          {clock_.MomentOf(window), host_.steps.list[step].has_period, zeros, zeros});
    }
    const std::vector<std::vector<size_t>> by_host = domain.ByHost();
    const std::map<size_t, Groups> groups_of = GroupsByHost();
    ParallelFor(by_host.size(), [&](size_t i) {
      const size_t host = domain.devices[by_host[i][0]].host;
      std::map<int32_t, UnitWaits> waits;
      for (const ProcessGroup* group : groups_of.at(host)) {
        AddWaits(*group, host, hosts[host].steps, is_counted, waits);
      }
      for (const size_t d : by_host[i]) {
        auto& [own, by_own_step] = waits[domain.devices[d].unit];
        own.resize(host_.steps.list.size());
        domain.host_wait_ms_by_own_step[d] = by_own_step.InMs();
        for (size_t row = 0; row < complete.size(); ++row) {
          domain.steps[row].wait_ms[d] = ToMs(CoveredLength(own[complete[row]].for_any));
          domain.steps[row].host_wait_ms[d] = ToMs(CoveredLength(own[complete[row]].for_hosts));
        }
      }
    });
  }

 private:
  struct StepWaits {
    SpillVector<Interval> for_any;
    SpillVector<Interval> for_hosts;
  };
  struct UnitWaits {
    std::vector<StepWaits> by_shared_step;
    OwnStepWaits by_own_step;
  };

  std::map<size_t, Groups> GroupsByHost() const {
    std::map<size_t, Groups> by_host;
    for (const ProcessGroup* group : groups_) {
      for (const Member& member : group->members) {
        Groups& own = by_host[member.device.host];
        if (own.empty() || own.back() != group) own.push_back(group);
      }
    }
    return by_host;
  }

  // That of the last arrival. The end may be recorded after the next step has begun.
  std::optional<size_t> StepOf(const ProcessGroup& group, size_t shared) const {
    const Member& first = group.members.front();
    const double blocked = static_cast<double>(first.calls->blocked[shared].begin) + first.shift;
    const double all_there = std::max(group.calls[shared].last_started, blocked);
    return StepAt(host_, clock_, std::min(all_there, group.EndOf(shared) - 1000));
  }

  bool AllRecord(Interval step) const {
    const double middle = step.begin + step.length() / 2.0 + clock_.shift;
    return middle >= recorded_.begin && middle <= recorded_.end;
  }

  // The steps from the first to the last with collectives, less those where one is incomplete.
  std::vector<size_t> CompleteSteps(StepRange wanted) const {
    const std::vector<Step>& steps = host_.steps.list;
    std::vector<bool> spoiled(steps.size());
    size_t first = steps.size();
    size_t last = 0;
    for (const ProcessGroup* group : groups_) {
      for (size_t i = 0; i < group->calls.size(); ++i) {
        const std::optional<size_t> step = StepOf(*group, i);
        if (!step) continue;
        if (group->calls[i].complete) {
          first = std::min(first, *step);
          last = std::max(last, *step + 1);
        } else {
          spoiled[*step] = true;
        }
      }
    }
    std::vector<size_t> complete;
    for (size_t step = first; step < last; ++step) {
      if (AllRecord(steps[step].window) && !spoiled[step] && !steps[step].cut &&
          wanted.Holds(steps[step]))
        complete.push_back(step);
    }
    return complete;
  }

  void AddWaits(const ProcessGroup& group, size_t host, const Steps& own_steps,
                const std::vector<bool>& is_counted, std::map<int32_t, UnitWaits>& waits) const {
    const auto local = std::ranges::equal_range(group.members, host, {},
                                                [](const Member& m) { return m.device.host; });
    std::vector<double> last_local(group.calls.size(), -HUGE_VAL);
    for (const Member& member : local) {
      group.Pair(member, [&](size_t call, size_t shared) {
        last_local[shared] = std::max(last_local[shared], member.Started(call));
      });
    }
    for (const Member& member : local) {
      UnitWaits& own_waits = waits[member.device.unit];
      own_waits.by_shared_step.resize(host_.steps.list.size());
      group.Pair(member, [&](size_t call, size_t shared) {
        // Between the halves of an asynchronous pair the device works, so only the second can wait.
        const Interval own = member.calls->blocked[call];
        const auto until = [&](double arrival) -> Picos {
          const double lead = arrival - member.Started(call);
          return own.begin + std::llround(std::clamp<double>(lead, 0, own.length()));
        };
        const Picos all_there = until(group.calls[shared].last_started);
        // A call that ends with its step belongs to that step.
        const Picos within = std::max(own.begin, std::min(all_there, own.end - 1000));
        const std::optional<size_t> step = StepOf(group, shared);
        if (!step || !is_counted[*step])
          return own_waits.by_own_step.AddUncounted(own_steps, within);
        const Interval for_hosts{until(last_local[shared]), all_there};
        own_waits.by_shared_step[*step].for_any.push_back({own.begin, all_there});
        own_waits.by_shared_step[*step].for_hosts.push_back(for_hosts);
        own_waits.by_own_step.Add(own_steps, within, for_hosts);
      });
    }
  }

  const Groups& groups_;
  const HostSummary& host_;
  const HostClock& clock_;
  const Moment recorded_;  // By every host of the domain.
};

}  // namespace

std::vector<std::vector<size_t>> SyncDomain::ByHost() const {
  std::vector<std::vector<size_t>> by_host;
  for (size_t d = 0; d < devices.size(); ++d) {
    if (d == 0 || devices[d].host != devices[d - 1].host) by_host.emplace_back();
    by_host.back().push_back(d);
  }
  return by_host;
}

std::vector<SyncDomain> MeasureWaiting(std::span<const HostSummary> hosts,
                                       std::span<const HostClock> clocks,
                                       std::span<const ProcessGroup> groups, StepRange steps) {
  std::vector<SyncDomain> domains;
  for (const auto& [leader, joined] : JoinGroups(groups)) {
    SyncDomain& domain = domains.emplace_back();
    for (const ProcessGroup* group : joined) {
      for (const Member& member : group->members) domain.devices.push_back(member.device);
    }
    std::ranges::sort(domain.devices);
    domain.devices.erase(std::ranges::unique(domain.devices).begin(), domain.devices.end());
    const auto stepping = std::ranges::find_if(
        domain.devices, [&](Device device) { return !hosts[device.host].steps.list.empty(); });
    if (stepping == domain.devices.end()) continue;
    Moment recorded{-HUGE_VAL, HUGE_VAL};
    for (const Device& device : domain.devices) {
      const Moment own = clocks[device.host].MomentOf(hosts[device.host].extent);
      recorded = {std::max(recorded.begin, own.begin), std::min(recorded.end, own.end)};
    }
    WaitCounter(joined, hosts[stepping->host], clocks[stepping->host], recorded)
        .Fill(domain, hosts, steps);
  }
  return domains;
}

std::vector<std::vector<std::optional<double>>> WaitsByStep(std::span<const HostSummary> hosts,
                                                            std::span<const SyncDomain> domains) {
  std::vector<std::vector<std::optional<double>>> waits(hosts.size());
  for (size_t h = 0; h < hosts.size(); ++h) waits[h].resize(hosts[h].steps.list.size());
  for (const SyncDomain& domain : domains) {
    for (size_t d = 0; domain.SpansHosts() && d < domain.devices.size(); ++d) {
      const size_t h = domain.devices[d].host;
      const std::vector<std::optional<double>>& own = domain.host_wait_ms_by_own_step[d];
      for (size_t step = 0; step < own.size(); ++step) {
        if (own[step])
          waits[h][step] = waits[h][step].value_or(0) + *own[step] / hosts[h].unit_names.size();
      }
    }
  }
  return waits;
}

std::optional<size_t> StepAt(const HostSummary& host, const HostClock& clock, double time) {
  return host.steps.At(
      static_cast<Picos>(std::clamp<double>(time - clock.shift, -kMaxPicos, kMaxPicos)));
}

}  // namespace fleetprof

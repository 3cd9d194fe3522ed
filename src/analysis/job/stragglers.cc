#include "analysis/job/stragglers.h"

#include <algorithm>

namespace fleetprof {
namespace {

// A straggler is late by this share of a step, in this share of the steps.
constexpr double kLeastLateness = 0.02;
constexpr double kLeastLateShare = 0.75;
// And its lateness stands this many standard errors above the noise.
constexpr double kLeastCertainty = 4;
// And it costs this share of what the worst does. One that costs less spends its time waiting for
// the worst, which may well be what makes it late: they share cores, or it passes the wait on.
constexpr double kLeastBesideWorst = 0.2;

using Series = std::vector<double>;  // Milliseconds, by step.
using Ranks = std::vector<size_t>;   // Indexes of devices. It is as late as the latest of them.

std::vector<Ranks> EachAlone(const Ranks& ranks) {
  std::vector<Ranks> alone;
  alone.reserve(ranks.size());
  for (const size_t device : ranks) alone.push_back({device});
  return alone;
}

// The mean time a step that the host's units spend in collectives with nothing else to do.
double ExposedMs(const HostSummary& host) {
  Series exposed;
  for (size_t i = 0; host.breakdown && i < host.steps.list.size(); ++i) {
    if (!host.steps.list[i].cut) exposed.push_back(host.breakdown->steps[i].collectives);
  }
  return exposed.empty() ? HUGE_VAL : Mean(exposed);
}

class Judge {
 public:
  Judge(std::span<const HostSummary> hosts, const SyncDomain& domain)
      : hosts_(hosts),
        domain_(domain),
        by_host_(domain.ByHost()),
        lateness_(domain.devices.size()) {
    Series lengths;
    for (const SyncDomain::SharedStep& step : domain.steps) {
      if (step.has_period || lengths.empty())
        lengths.push_back(ToMs(step.moment.end - step.moment.begin));
    }
    step_ms_ = Median(lengths);
    mean_step_ms_ = Mean(lengths);
    // Among all devices at once, a late host's would vouch for each other.
    for (const Ranks& host : by_host_) MarkLate(EachAlone(host));
    MarkLate(by_host_);
    for (size_t d = 0; d < lateness_.size(); ++d) {
      everyone_.push_back(d);
      if (!IsLate(d)) punctual_.push_back(d);
    }
    for (size_t s = 0; s < domain.steps.size(); ++s) {
      least_punctual_wait_.push_back(LeastWait(punctual_, s));
    }
    for (const Ranks& host : by_host_) {
      if (std::ranges::none_of(host, [&](size_t d) { return IsLate(d); })) {
        peers_.push_back(&HostOf(host[0]));
      }
    }
  }

  void Report(Lateness& lateness) const {
    std::vector<std::pair<Ranks, Straggler>> found;
    double most_lost_ms = 0;
    for (Ranks late : by_host_) {
      std::erase_if(late, [&](size_t d) { return !IsLate(d); });
      std::optional<Straggler> straggler = Describe(late);
      if (!straggler) continue;
      most_lost_ms = std::max(most_lost_ms, straggler->lost_ms);
      found.emplace_back(std::move(late), *std::move(straggler));
    }
    std::vector<bool> straggles(lateness_.size());
    for (auto& [late, straggler] : found) {
      if (straggler.lost_ms < kLeastBesideWorst * most_lost_ms) continue;
      for (const size_t d : late) straggles[d] = true;
      lateness.stragglers.push_back(std::move(straggler));
    }
    AddRecords(straggles, lateness.devices);
    const std::optional<MovingLateness> moving = FindMoving();
    if (moving && (!lateness.moving || moving->lost_ms > lateness.moving->lost_ms)) {
      lateness.moving = moving;
    }
  }

 private:
  bool IsLate(size_t device) const { return !lateness_[device].empty(); }
  const HostSummary& HostOf(size_t device) const { return hosts_[domain_.devices[device].host]; }
  Moment MomentOf(size_t step) const { return domain_.steps[step].moment; }

  double LeastWait(const Ranks& ranks, size_t step) const {
    double least = HUGE_VAL;
    for (const size_t d : ranks) least = std::min(least, domain_.steps[step].wait_ms[d]);
    return least;
  }

  // How much less each set of ranks waits than is typical of the others.
  std::vector<Series> LatenessAmong(const std::vector<Ranks>& peers) const {
    std::vector<Series> lateness(peers.size());
    std::vector<double> waits(peers.size());
    for (size_t step = 0; step < domain_.steps.size(); ++step) {
      for (size_t p = 0; p < peers.size(); ++p) waits[p] = LeastWait(peers[p], step);
      std::vector<double> sorted = waits;
      std::ranges::sort(sorted);
      for (size_t p = 0; p < peers.size(); ++p) {
        lateness[p].push_back(MedianOfOthers(sorted, waits[p]) - waits[p]);
      }
    }
    return lateness;
  }

  double LateShare(const Series& lateness) const {
    const auto is_late = [&](double ms) { return ms > kLeastLateness / 2 * step_ms_; };
    return static_cast<double>(std::ranges::count_if(lateness, is_late)) / lateness.size();
  }

  bool IsConsistentlyLate(const Series& lateness) const {
    const double usual = Median(lateness);
    return usual >= kLeastLateness * step_ms_ && LateShare(lateness) >= kLeastLateShare &&
           usual >= kLeastCertainty * MedianError(MedianDeviation(lateness), lateness.size());
  }

  void MarkLate(const std::vector<Ranks>& peers) {
    if (peers.size() < 2) return;
    const std::vector<Series> lateness = LatenessAmong(peers);
    for (size_t p = 0; p < peers.size(); ++p) {
      if (!IsConsistentlyLate(lateness[p])) continue;
      // Devices that are later than the rest of their host may account for its lateness.
      const bool is_explained = std::ranges::any_of(peers[p], [&](size_t d) {
        return IsLate(d) && Median(lateness_[d]) >= Median(lateness[p]) / 2;
      });
      for (const size_t d : is_explained ? Ranks() : peers[p]) lateness_[d] = lateness[p];
    }
  }

  // Nothing if the devices, which are of one host, cost next to nothing.
  std::optional<Straggler> Describe(const Ranks& late) const {
    if (late.empty() || punctual_.empty()) return std::nullopt;
    const size_t latest =
        std::ranges::max(late, {}, [&](size_t d) { return Median(lateness_[d]); });
    const Series& lateness = lateness_[latest];
    const double usual = Median(lateness);
    Series lost;
    size_t example = 0;
    for (size_t s = 0; s < lateness.size(); ++s) {
      lost.push_back(std::max(least_punctual_wait_[s] - LeastWait(late, s), 0.0));
      if (std::abs(lateness[s] - usual) < std::abs(lateness[example] - usual)) example = s;
    }
    // A wait that compute hides costs nothing.
    const HostSummary& host = HostOf(latest);
    const double lost_ms = std::min(Mean(lost), peers_.empty() ? HUGE_VAL : ExposedMs(*peers_[0]));
    if (lost_ms < kLeastLateness / 2 * step_ms_) return std::nullopt;

    Straggler straggler{.host = host.name,
                        .lost_ms = lost_ms,
                        .step_ms = mean_step_ms_,
                        .late_share = LateShare(lateness),
                        .differences = CompareWithPeers(host, peers_),
                        .example = MomentOf(example)};
    if (late.size() < host.unit_names.size()) {
      for (const size_t d : late)
        straggler.devices.push_back(host.unit_names[domain_.devices[d].unit]);
      straggler.cause = CauseOnUnit(host, domain_.devices[latest].unit, lost_ms);
    }
    if (straggler.cause) {
      straggler.differences = {*straggler.cause};
    } else {
      straggler.cause = ChooseCause(straggler.differences, lost_ms);
    }
    return straggler;
  }

  void AddRecords(const std::vector<bool>& straggles, std::vector<RankLateness>& records) const {
    const std::vector<Series> lateness = LatenessAmong(EachAlone(everyone_));
    const size_t steps = domain_.steps.size();
    Series least(steps);
    for (size_t s = 0; s < steps; ++s) least[s] = LeastWait(everyone_, s);
    for (const size_t d : everyone_) {
      RankLateness record{domain_.devices[d], steps, 0, 0, Mean(lateness[d]), straggles[d]};
      for (size_t s = 0; s < steps; ++s) {
        record.wait_ms += domain_.steps[s].wait_ms[d];
        record.last_share += domain_.steps[s].wait_ms[d] == least[s];
      }
      record.wait_ms /= steps;
      record.last_share /= steps;
      records.push_back(record);
    }
  }

  // In each step, the last to arrive delays it by as much as the typical other one waits for it.
  std::optional<MovingLateness> FindMoving() const {
    if (punctual_.size() < everyone_.size()) return std::nullopt;
    const std::vector<Ranks> peers = domain_.SpansHosts() ? by_host_ : EachAlone(everyone_);
    const std::vector<Series> lateness = LatenessAmong(peers);
    Series lost;
    std::vector<bool> is_ever_last(lateness.size());
    for (size_t s = 0; s < domain_.steps.size(); ++s) {
      const auto last = std::ranges::max_element(lateness, {}, [&](auto& own) { return own[s]; });
      lost.push_back((*last)[s]);
      is_ever_last[last - lateness.begin()] = true;
    }
    // Each waits in all steps but those in which it is the last.
    const double most = ExposedMs(HostOf(0)) * lateness.size() / (lateness.size() - 1);
    return MovingLateness{std::min(Mean(lost), most),
                          mean_step_ms_,
                          static_cast<size_t>(std::ranges::count(is_ever_last, true)),
                          domain_.SpansHosts(),
                          MomentOf(std::ranges::max_element(lost) - lost.begin()),
                          FindOccasionalStraggler(peers, lateness, lost)};
  }

  std::optional<MovingLateness::OccasionalStraggler> FindOccasionalStraggler(
      const std::vector<Ranks>& peers, const std::vector<Series>& lateness,
      const Series& lost) const {
    constexpr double kClearLateness = 0.1;  // Of a step.
    constexpr double kLeastBlame = 0.8;
    const double total = Mean(lost) * lost.size();
    for (size_t p = 0; p < peers.size(); ++p) {
      double caused = 0;
      size_t steps = 0;
      for (size_t s = 0; s < lost.size(); ++s) {
        if (lateness[p][s] < lost[s] || lost[s] < kClearLateness * step_ms_) continue;
        caused += lost[s];
        ++steps;
      }
      if (steps >= kFewestStepsToJudge && caused >= kLeastBlame * total) {
        return {{domain_.devices[peers[p][0]], static_cast<double>(steps) / lost.size()}};
      }
    }
    return std::nullopt;
  }

  const std::span<const HostSummary> hosts_;
  const SyncDomain& domain_;
  const std::vector<Ranks> by_host_;
  double step_ms_;  // The median, which lateness is judged against.
  double mean_step_ms_;
  std::vector<Series> lateness_;  // By device; empty for one that is on time.
  Ranks everyone_;
  Ranks punctual_;
  Series least_punctual_wait_;
  std::vector<const HostSummary*> peers_;  // The hosts with no late device.
};

}  // namespace

Lateness JudgeLateness(std::span<const HostSummary> hosts, std::span<const SyncDomain> domains) {
  Lateness lateness;
  for (const SyncDomain& domain : domains) {
    if (domain.steps.size() >= kFewestStepsToJudge) Judge(hosts, domain).Report(lateness);
  }
  std::ranges::stable_sort(lateness.stragglers, std::greater(), &Straggler::lost_ms);
  return lateness;
}

}  // namespace fleetprof

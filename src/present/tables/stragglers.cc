#include <algorithm>

#include "present/findings.h"
#include "present/gaps.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

// How one device waits in collectives. Times are means over the shared steps.
struct Waiting {
  Device device;
  size_t steps;
  double last_share = 0;
  double wait_ms = 0;
  double late_ms = 0;
  const Straggler* straggler = nullptr;
};

void AddWaiting(const SyncDomain& domain, std::vector<Waiting>& all) {
  if (domain.steps.empty()) return;
  const size_t first = all.size();
  for (const Device device : domain.devices) all.push_back({device, domain.steps.size()});
  for (const SyncDomain::SharedStep& step : domain.steps) {
    std::vector<double> sorted = step.wait_ms;
    std::ranges::sort(sorted);
    for (size_t d = 0; d < sorted.size(); ++d) {
      all[first + d].last_share += step.wait_ms[d] == sorted[0];
      all[first + d].wait_ms += step.wait_ms[d];
      all[first + d].late_ms += MedianOfOthers(sorted, step.wait_ms[d]) - step.wait_ms[d];
    }
  }
  for (Waiting& each : std::span(all).subspan(first)) {
    for (double* sum : {&each.last_share, &each.wait_ms, &each.late_ms})
      *sum /= static_cast<double>(each.steps);
  }
}

absl::StatusOr<Answer> ReduceStragglers(const SessionView& session) {
  const Job job(session.hosts, session.clocks, session.steps);
  const Summary summary = SummariseSession(job);
  std::vector<Waiting> devices;
  for (const SyncDomain& domain : job.domains) AddWaiting(domain, devices);
  for (Waiting& each : devices) {
    const HostSummary& host = session.hosts[each.device.host];
    const auto late = std::ranges::find(summary.stragglers, host.name, &Straggler::host);
    if (late != summary.stragglers.end() &&
        (late->devices.empty() ||
         std::ranges::count(late->devices, host.unit_names[each.device.unit]) > 0))
      each.straggler = &*late;
  }
  std::ranges::stable_sort(devices, std::greater(), [](const Waiting& each) {
    return std::pair(each.straggler != nullptr, each.late_ms);
  });
  Answer answer{.why_empty = WhyNoOneIsCompared(job)};
  for (const Waiting& each : devices) {
    if (!std::ranges::binary_search(session.selected, each.device.host)) continue;
    const HostSummary& host = session.hosts[each.device.host];
    const Straggler* late = each.straggler;
    const Cause* cause = late != nullptr && late->cause ? &*late->cause : nullptr;
    answer.rows.push_back({host.name, host.unit_names[each.device.unit], late != nullptr,
                           each.steps, each.last_share, each.late_ms, each.wait_ms,
                           late != nullptr ? late->lost_ms : Cell(),
                           cause != nullptr ? cause->ExcessMs() : Cell(),
                           cause != nullptr ? cause->contributor.name : Cell()});
  }
  return answer;
}

}  // namespace

TableDefinition StragglersTable() {
  return {
      .name = "stragglers",
      .question = "Which host or device arrives last, and what does that cost?",
      .why_empty = "no devices could be compared",
      .columns =
          {{"host", Unit::kText, "The name of its file"},
           {"device", Unit::kText, "An accelerator that runs ops, or else an XLA CPU device"},
           {"straggler", Unit::kFlag, "Whether it is slower than its peers, at a cost to the job"},
           {"steps", Unit::kCount, "The steps in which it was compared"},
           {"last_share", Unit::kShare, "The share of them in which no device waits less"},
           {"late_ms", kMs, "How much less it waits, a step, than the median of the others"},
           {"wait_ms", kMs, "How long it waits for later devices, a step"},
           {"lost_ms", kMs,
            "What a step would gain from it being typical, once any other stragglers are"},
           {"cause_excess_ms", kMs, "How much longer the cause takes than on its peers, a step"},
           {"cause", Unit::kLongText, "The span or op that explains the delay"}},
      .recipe = ReduceStragglers,
      .reads_all_hosts = true};
}

}  // namespace fleetprof

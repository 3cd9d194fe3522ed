#include <algorithm>

#include "present/gaps.h"
#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

const Straggler* StragglerOf(const Lateness& lateness, const std::string& host,
                             const std::string& device) {
  const auto found = std::ranges::find_if(lateness.stragglers, [&](const Straggler& late) {
    return late.host == host &&
           (late.devices.empty() || std::ranges::count(late.devices, device) > 0);
  });
  return found == lateness.stragglers.end() ? nullptr : &*found;
}

absl::StatusOr<Answer> ReduceStragglers(const SessionView& session) {
  const Job job(session.hosts, session.clocks, session.steps);
  Lateness lateness = JudgeLateness(job.hosts, job.domains);
  std::ranges::stable_sort(lateness.devices, std::greater(), [](const RankLateness& each) {
    return std::pair(each.is_straggler, each.late_ms);
  });
  Answer answer{.why_empty = WhyNoOneIsCompared(job)};
  for (const RankLateness& each : lateness.devices) {
    if (!std::ranges::binary_search(session.selected, each.device.host)) continue;
    const HostSummary& host = session.hosts[each.device.host];
    const std::string& device = host.unit_names[each.device.unit];
    const Straggler* late = each.is_straggler ? StragglerOf(lateness, host.name, device) : nullptr;
    const Cause* cause = late != nullptr && late->cause ? &*late->cause : nullptr;
    answer.rows.push_back({host.name, device, each.is_straggler, each.steps, each.last_share,
                           each.late_ms, each.wait_ms, late != nullptr ? late->lost_ms : Cell(),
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
      .columns = {{"host", Unit::kText, "The name of its file"},
                  {"device", Unit::kText,
                   "An accelerator that runs ops, or else an XLA CPU device"},
                  {"straggler", Unit::kFlag, "Whether it is consistently late"},
                  {"steps", Unit::kCount, "The steps in which it was compared"},
                  {"last_share", Unit::kShare, "The share of them in which no device waits less"},
                  {"late_ms", kMs, "How much less it waits, a step, than the median of the others"},
                  {"wait_ms", kMs, "How long it waits for later devices, a step"},
                  {"lost_ms", kMs, "What a step would gain if the stragglers were on time"},
                  {"cause_excess_ms", kMs,
                   "How much longer the cause takes than on its peers, a step"},
                  {"cause", Unit::kLongText, "The span or op that explains the delay"}},
      .recipe = ReduceStragglers,
      .reads_all_hosts = true};
}

}  // namespace fleetprof

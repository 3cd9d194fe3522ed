#include "analysis/summary.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/numbers.h"
#include "base/text.h"

namespace fleetprof {
namespace {

constexpr size_t kTopOps = 10;

// Unbounded if the hosts' steps cannot be matched by number.
StepRange SharedNumbers(std::span<const HostSummary> hosts) {
  StepRange shared;
  for (const HostSummary& host : hosts) {
    if (host.steps.list.empty()) continue;
    if (!host.steps.numbered) return {};
    shared.first = std::max(shared.first, host.steps.list.front().number);
    shared.last = std::min(shared.last, host.steps.list.back().number);
  }
  return shared.first <= shared.last ? shared : StepRange();
}

HostRow RowOf(const HostSummary& host, const HostClock& clock, StepRange shared) {
  HostRow row{.name = host.name,
              .events = host.events,
              .devices = host.devices,
              .start_unix_ns = host.origin_unix_ns,
              .clock = clock};
  std::vector<double> lengths;
  std::vector<double> periods;
  Breakdown total;
  const std::vector<Step>& steps = host.steps.list;
  for (size_t i = 0; i < steps.size(); ++i) {
    if (!shared.Holds(steps[i])) continue;
    lengths.push_back(ToMs(steps[i].marker_length));
    if (steps[i].has_successor) periods.push_back(ToMs(steps[i].window.length()));
    if (host.breakdown) total.Add(host.breakdown->steps[i], 1);
  }
  row.steps = lengths.size();
  if (!lengths.empty()) row.step_ms = Mean(lengths);
  if (!periods.empty()) row.period_ms = Mean(periods);
  if (host.breakdown && row.steps == 0) row.breakdown = {host.breakdown->capture, false};
  if (host.breakdown && row.steps > 0) {
    row.breakdown = {{}, true};
    row.breakdown->times.Add(total, 1.0 / row.steps);
    row.collective_ms = row.breakdown->times.inside_collectives;
  }
  return row;
}

void AddWaits(const Waiting& waiting, std::vector<HostRow>& rows) {
  if (waiting.steps.empty()) return;
  for (size_t column = 0; column < waiting.hosts.size(); ++column) {
    HostRow& row = rows[waiting.hosts[column]];
    double total = 0;
    for (const Waiting::SharedStep& step : waiting.steps) total += step.wait_ms[column];
    // The two means may cover slightly different steps.
    row.collective_wait_ms =
        std::min(total / waiting.steps.size(), row.collective_ms.value_or(HUGE_VAL));
  }
}

std::optional<double> MeanOver(const std::vector<HostRow>& rows,
                               std::optional<double> HostRow::* figure) {
  std::vector<double> values;
  for (const HostRow& row : rows) {
    if (row.*figure) values.push_back(*(row.*figure));
  }
  return values.empty() ? std::nullopt : std::optional(Mean(values));
}

std::optional<MeanBreakdown> MeanBreakdownOf(const std::vector<HostRow>& rows) {
  for (const bool per_step : {true, false}) {
    const auto counts = [&](const HostRow& row) {
      return row.breakdown && row.breakdown->per_step == per_step;
    };
    const auto count = std::ranges::count_if(rows, counts);
    if (count == 0) continue;
    MeanBreakdown mean{{}, per_step};
    for (const HostRow& row : rows) {
      if (counts(row)) mean.times.Add(row.breakdown->times, 1.0 / count);
    }
    return mean;
  }
  return std::nullopt;
}

std::vector<TopOp> TopOps(std::span<const HostSummary> hosts) {
  std::map<OpId, OpTime> ops;
  double total = 0;
  for (const HostSummary& host : hosts) {
    for (const auto& [id, time] : host.self_times.ops) {
      OpTime& sum = ops[id];
      sum = {time.activity, sum.count + time.count, sum.self_ms + time.self_ms};
      total += time.self_ms;
    }
  }
  std::vector<TopOp> top;
  top.reserve(ops.size());
  for (const auto& [id, time] : ops)
    top.push_back({id, time, total > 0 ? time.self_ms / total : 0});
  std::ranges::stable_sort(top, std::greater(), [](const TopOp& op) { return op.time.self_ms; });
  top.resize(std::min(top.size(), kTopOps));
  return top;
}

// Empty if no host lacks the figure.
template <typename Predicate>
std::string HostsLacking(const std::vector<HostRow>& rows, const Predicate& lacks) {
  const size_t count = std::ranges::count_if(rows, lacks);
  if (count == 0) return {};
  if (count == rows.size()) return "the capture";
  const std::string& first = std::ranges::find_if(rows, lacks)->name;
  return count == 1 ? first : fmt::format("each of {} and {}", first, CountOf(count - 1, "other"));
}

std::string WhyHostsAreNotCompared(std::span<const HostSummary> hosts, const Waiting& waiting) {
  if (hosts.size() == 1) return "the session has one host";
  if (std::ranges::all_of(hosts, [](const auto& host) { return host.collectives.empty(); })) {
    return "no host ran a collective";
  }
  if (waiting.hosts.empty()) return "no two hosts recorded the same collective at the same time";
  if (waiting.steps.empty()) return "there is no step whose collectives all hosts recorded";
  return fmt::format("the hosts share only {}; capture for longer",
                     CountOf(waiting.steps.size(), "step"));
}

std::vector<NotMeasured> ExplainGaps(const Summary& summary, std::span<const HostSummary> hosts,
                                     const Waiting& waiting) {
  std::vector<NotMeasured> gaps;
  const auto explain = [&](std::initializer_list<const char*> figures, const std::string& who,
                           std::string_view reason) {
    if (who.empty()) return;
    for (const char* figure : figures) gaps.push_back({figure, fmt::format("{}{}", who, reason)});
  };
  const std::vector<HostRow>& rows = summary.hosts;
  const std::string stepless = HostsLacking(rows, [](auto& row) { return row.steps == 0; });
  const std::string opless = HostsLacking(rows, [](auto& row) { return !row.breakdown; });
  explain(
      {"steps"}, stepless,
      " has no step markers and no repeated program; wrap each step in "
      "jax.profiler.StepTraceAnnotation or tf.profiler.experimental.Trace, or capture for longer");
  if (summary.step_ms && !summary.period_ms) explain({"period_ms"}, "the capture", " has one step");
  explain({"breakdown", "collective_ms"}, opless, " has no ops");
  if (opless.empty()) explain({"collective_ms"}, stepless, " has no steps");

  const std::string unaligned = HostsLacking(rows, [](auto& row) { return !row.clock.offset; });
  explain({"clock_offset_ms"}, unaligned,
          " shares no collective with the other hosts, so it is placed by its recorded start time");
  const std::string why = WhyHostsAreNotCompared(hosts, waiting);
  if (waiting.steps.empty()) {
    explain({"collective_wait_ms"}, why, "");
  } else {
    explain({"collective_wait_ms"}, unaligned, " shares no collective with the other hosts");
  }
  if (!summary.hosts_judged) explain({"stragglers"}, why, "");
  return gaps;
}

}  // namespace

Summary SummariseSession(std::span<const HostSummary> hosts, StepRange range) {
  Summary summary;
  if (hosts.empty()) return summary;
  const std::vector<HostClock> clocks = AlignClocks(hosts);
  StepRange shared = SharedNumbers(hosts);
  shared = {std::max(shared.first, range.first), std::min(shared.last, range.last)};
  for (size_t i = 0; i < hosts.size(); ++i) {
    const HostSummary& host = hosts[i];
    const HostRow& row = summary.hosts.emplace_back(RowOf(host, clocks[i], shared));
    summary.events += host.events;
    if (host.events > 0) {
      summary.duration_ms =
          std::max(summary.duration_ms.value_or(0), ToMs(host.extent.end + clocks[i].shift));
    }
    if (row.steps == 0) continue;
    if (summary.step_count == 0) summary.step_name = host.steps.name;
    summary.step_count =
        std::min(summary.step_count == 0 ? SIZE_MAX : summary.step_count, row.steps);
    summary.steps_inferred |= host.steps.inferred;
  }
  summary.step_ms = MeanOver(summary.hosts, &HostRow::step_ms);
  summary.period_ms = MeanOver(summary.hosts, &HostRow::period_ms);
  summary.breakdown = MeanBreakdownOf(summary.hosts);
  summary.top_ops = TopOps(hosts);

  const Waiting waiting = MeasureWaiting(hosts, clocks);
  AddWaits(waiting, summary.hosts);
  summary.hosts_judged = waiting.steps.size() >= kFewestStepsToJudge;
  summary.stragglers = FindStragglers(hosts, waiting);
  summary.not_measured = ExplainGaps(summary, hosts, waiting);
  return summary;
}

}  // namespace fleetprof

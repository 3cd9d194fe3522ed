#include "analysis/job/summary.h"

#include <absl/container/flat_hash_map.h>

#include <algorithm>

namespace fleetprof {
namespace {

constexpr size_t kTopOps = 10;

HostRow RowOf(const HostSummary& host, const HostClock& clock, StepRange shared) {
  HostRow row{.name = host.name,
              .rank = host.rank,
              .events = host.events,
              .devices = host.devices,
              .unused_devices = host.unused_devices,
              .start_unix_ns = host.origin_unix_ns,
              .clock = clock};
  const StepKind kind = SummariseKind(host.steps, shared);
  row.steps = kind.count;
  if (row.steps > 0) row.step_ms = kind.mean_ms;
  row.period_ms = kind.period_ms;
  if (!host.breakdown) return row;
  row.breakdown = {row.steps == 0 ? host.breakdown->capture : Breakdown(), row.steps > 0};
  if (row.steps == 0) return row;
  // The parts add up to the period, so a step that has none counts only if no other has.
  Breakdown total;
  double measured = 0;
  for (size_t i = 0; i < host.steps.list.size(); ++i) {
    const Step& step = host.steps.list[i];
    if (!shared.Holds(step) || (row.period_ms && !step.has_period)) continue;
    total.Add(host.breakdown->steps[i], 1);
    ++measured;
  }
  row.breakdown->times.Add(total, 1 / measured);
  row.collective_ms = row.breakdown->times.inside_collectives;
  return row;
}

void AddWaits(const Job& job, std::vector<HostRow>& rows) {
  for (const SyncDomain& domain : job.domains) {
    if (!domain.SpansHosts() || domain.steps.empty()) continue;
    for (size_t d = 0; d < domain.devices.size(); ++d) {
      const size_t h = domain.devices[d].host;
      double total = 0;
      for (const SyncDomain::SharedStep& step : domain.steps) total += step.host_wait_ms[d];
      const double mean = total / domain.steps.size() / job.hosts[h].unit_names.size();
      // The two means may cover slightly different steps.
      rows[h].collective_wait_ms = std::min(rows[h].collective_wait_ms.value_or(0) + mean,
                                            rows[h].collective_ms.value_or(HUGE_VAL));
    }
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

void AddTopOps(std::span<const HostSummary> hosts, Summary& summary) {
  using Name = std::pair<std::string_view, std::string_view>;
  absl::flat_hash_map<Name, size_t> places;
  std::vector<std::pair<const Op*, OpTime>> ops;
  std::vector<std::span<const LikeOps>> groups;
  double& total = summary.op_ms;
  for (const HostSummary& host : hosts) {
    groups.emplace_back(host.ops.groups);
    for (const auto& [op, time] : host.self_times.ops) {
      const auto [place, is_new] = places.try_emplace(Name(op.program, op.name), ops.size());
      OpTime& sum = is_new ? ops.emplace_back(&op, OpTime()).second : ops[place->second].second;
      sum = {time.activity, sum.count + time.count, sum.self_ms + time.self_ms};
      total += time.self_ms;
    }
  }
  std::vector<TopOp>& top = summary.top_ops;
  for (const auto& [id, time] : ops) {
    const auto place = std::ranges::upper_bound(top, time.self_ms, std::greater(),
                                                [](const TopOp& op) { return op.time.self_ms; });
    if (place == top.end() && top.size() == kTopOps) continue;
    top.insert(place, {*id, time, total > 0 ? time.self_ms / total : 0});
    top.resize(std::min(top.size(), kTopOps));
  }
  summary.top_op_groups = JoinLikeOps(groups);
  summary.top_op_groups.resize(std::min(summary.top_op_groups.size(), kTopOps));
}

double CompileMs(const HostSummary& host) {
  double total = 0;
  for (const Compilation& each : host.compilations)
    total += static_cast<double>(each.span.length());
  return ToMs(total);
}

// A host with no markers, such as a parameter server, says less about the steps than one with.
void AddSteps(std::span<const HostSummary> hosts, Summary& summary) {
  summary.steps_inferred = std::ranges::all_of(hosts, [](const HostSummary& host) {
    return host.steps.inferred || host.steps.list.empty();
  });
  std::vector<HostRow> telling;
  for (size_t h = 0; h < hosts.size(); ++h) {
    const Steps& steps = hosts[h].steps;
    if (summary.hosts[h].steps == 0 || steps.inferred != summary.steps_inferred) continue;
    if (telling.empty()) {
      summary.step_name = steps.name;
      for (const Steps& kind : hosts[h].steps.other_kinds)
        summary.other_kinds.push_back(SummariseKind(kind));
    }
    telling.push_back(summary.hosts[h]);
    summary.cut_steps =
        std::max<size_t>(summary.cut_steps, std::ranges::count(steps.list, true, &Step::cut));
  }
  summary.steps_inferred = summary.steps_inferred && !telling.empty();
  if (!telling.empty()) summary.step_count = std::ranges::min(telling, {}, &HostRow::steps).steps;
  summary.step_ms = MeanOver(telling, &HostRow::step_ms);
  summary.period_ms = MeanOver(telling, &HostRow::period_ms);
  summary.breakdown = MeanBreakdownOf(telling.empty() ? summary.hosts : telling);
}

}  // namespace

StepKind SummariseKind(const Steps& steps, StepRange range) {
  std::vector<double> lengths;
  std::vector<double> periods;
  for (const Step& step : steps.list) {
    if (!range.Holds(step)) continue;
    lengths.push_back(ToMs(step.marker_length));
    if (step.has_period) periods.push_back(ToMs(step.window.length()));
  }
  return {steps.name, lengths.size(), lengths.empty() ? 0 : Mean(lengths),
          periods.empty() ? std::nullopt : std::optional(Mean(periods))};
}

Summary SummariseJob(const Job& job) {
  Summary summary;
  if (job.hosts.empty()) return summary;
  std::vector<RequestSpans> requests;
  for (size_t h = 0; h < job.hosts.size(); ++h) {
    const HostSummary& host = job.hosts[h];
    summary.hosts.push_back(RowOf(host, job.clocks[h], job.counted[h]));
    summary.events += host.events;
    summary.partial = summary.partial || host.partial;
    summary.compile_ms = std::max(summary.compile_ms, CompileMs(host));
    requests.push_back(host.requests);
    if (host.events > 0) {
      summary.duration_ms =
          std::max(summary.duration_ms.value_or(0), ToMs(job.clocks[h].MomentOf(host.extent).end));
    }
  }
  AddSteps(job.hosts, summary);
  AddWaits(job, summary.hosts);
  summary.world = FindWorldSize(job.hosts);
  // A parameter server answers requests too, but for a job that trains.
  if (summary.step_count == 0 || summary.steps_inferred) summary.requests = LatencyOf(requests);
  AddTopOps(job.hosts, summary);
  summary.hardware = DescribeHardware(job.hosts, summary.world);

  return summary;
}

}  // namespace fleetprof

#include "analysis/diff/side.h"

#include <algorithm>

#include "analysis/job/step_grid.h"
#include "model/phase_columns.h"

namespace fleetprof {
namespace {

template <typename Item, typename Time>
std::vector<double> SeriesOf(const std::vector<Item>& items, const Time& time_of) {
  std::vector<double> series;
  series.reserve(items.size());
  for (const Item& item : items) series.push_back(time_of(item));
  return series;
}

// A step at the capture's edge, whose wait is not known, is taken to wait as the others do.
std::vector<PartCost> SplitCollectives(const std::vector<JobStep>& steps) {
  double waiting = 0;
  double collectives = 0;
  for (const JobStep& step : steps) {
    if (!step.waiting_ms) continue;
    waiting += *step.waiting_ms;
    collectives += step.times->collectives;
  }
  if (collectives == 0) return {};
  const auto wait = [&](const JobStep& step) {
    return step.waiting_ms.value_or(step.times->collectives * waiting / collectives);
  };
  const auto rest = [&](const JobStep& step) { return step.times->collectives - wait(step); };
  return {{"waiting", MeanOfSeries(SeriesOf(steps, wait))},
          {"collectives", MeanOfSeries(SeriesOf(steps, rest))}};
}

void AddSteps(const Job& job, Side& side) {
  std::vector<JobStep> steps = MakeStepGrid(job).steps;
  std::erase_if(steps, [](const JobStep& step) { return !step.counted; });
  // The last step has no period, and the report's means leave it out too.
  if (std::ranges::any_of(steps, &JobStep::has_period)) {
    std::erase_if(steps, [](const JobStep& step) { return !step.has_period; });
  }
  if (steps.empty()) return;
  side.basis = Side::Basis::kSteps;
  side.lengths = SeriesOf(steps, [](const JobStep& step) { return step.period_ms; });
  if (!steps.front().times) return;
  for (const BreakdownPart& part : kBreakdownParts) {
    const auto time_of = [&](const JobStep& step) { return *step.times.*part.time; };
    side.parts.push_back({std::string(part.key), MeanOfSeries(SeriesOf(steps, time_of))});
  }
  side.collectives_split = SplitCollectives(steps);
}

void AddRequests(const Job& job, std::span<const HostCosts> costs, Side& side) {
  struct Served {
    double start;
    const ServedRequest* request;
  };
  std::vector<Served> all;
  for (size_t h = 0; h < costs.size(); ++h) {
    for (const ServedRequest& request : costs[h].requests) {
      all.push_back({job.clocks[h].MomentOf(request.span).begin, &request});
    }
  }
  if (all.empty()) return;
  std::ranges::stable_sort(all, {}, &Served::start);
  side.basis = Side::Basis::kRequests;
  side.lengths = SeriesOf(all, [](Served each) { return ToMs(each.request->span.length()); });
  for (const PhaseColumn& column : kPhaseColumns) {
    const auto time_of = [&](Served each) {
      return ToMs(each.request->phases[static_cast<size_t>(column.phase)].value_or(0));
    };
    const std::string_view name = column.name;
    side.parts.push_back(
        {std::string(name.substr(0, name.rfind("_ms"))), MeanOfSeries(SeriesOf(all, time_of))});
  }
}

// How much the host counts in a mean over hosts: by its requests, or as one if it takes steps.
double WeightOf(const HostSummary& host, const HostCosts& costs, const Side& side) {
  if (side.basis == Side::Basis::kRequests) return static_cast<double>(costs.requests.size());
  const bool steps = std::ranges::count(host.steps.list, false, &Step::cut) > 0;
  return steps && costs.requests.empty() && host.steps.inferred == side.summary.steps_inferred;
}

void AddCosts(const Job& job, std::span<const HostCosts> costs, Side& side) {
  std::vector<double> weights;
  double total = 0;
  for (size_t h = 0; h < costs.size(); ++h) {
    total += weights.emplace_back(WeightOf(job.hosts[h], costs[h], side));
    if (weights[h] > 0) side.units += job.hosts[h].unit_names.size();
  }
  const double op_total = side.basis == Side::Basis::kSteps ? side.units : total;
  // By address, which spares comparing the text once a host.
  std::map<const OpSignature*, OpCost> ops;
  for (size_t h = 0; h < costs.size(); ++h) {
    if (weights[h] == 0) continue;
    for (const auto& [op, cost] : costs[h].ops) {
      OpCost& sum = ops[op];
      sum.ms.Add(cost.ms, weights[h] / op_total);
      sum.count += cost.count * weights[h] / op_total;
    }
    for (const auto& [part, cost] : costs[h].layers) {
      side.layers.try_emplace(part, LayerCost{cost.path})
          .first->second.ms.Add(cost.ms, weights[h] / op_total);
    }
    for (const auto& [span, ms] : costs[h].spans) {
      side.spans.try_emplace(span, kNever).first->second.Add(ms, weights[h] / total);
    }
  }
  if (op_total == 0) return;
  for (const auto& [op, cost] : ops) side.ops.emplace(*op, cost);
}

}  // namespace

Side MakeSide(const Job& job, Summary summary, std::span<const HostCosts> costs) {
  Side side{.summary = std::move(summary)};
  if (side.summary.requests) {
    AddRequests(job, costs, side);
  } else {
    AddSteps(job, side);
  }
  AddCosts(job, costs, side);
  return side;
}

}  // namespace fleetprof

#include "analysis/host/slow_ops.h"
#include <algorithm>
#include "analysis/host/rates.h"
#include "model/importer.h"
#include "model/numbers.h"

namespace fleetprof {

std::vector<SlowOp> FindSlowOps(const HostModel& model, const HostSteps& steps,
                                const SelfTimes& times) {
  constexpr double kLeastShare = 0.1;
  constexpr double kMostEfficiency = 0.5;
  const StepRange measured = steps.Measured();
  if (!model.UsesAccelerators() || steps.Count(measured) == 0) return {};
  const double step_ms = ToMs(steps.WindowsOf(measured).Overlap(kAllTime)) /
                         static_cast<double>(steps.Count(measured));
  std::vector<SlowOp> slow;
  std::vector<OpId> ids;
  for (const auto& [op, ms] : times.contributors) {
    if (op.place != Contributor::Place::kOp || op.activity != Activity::kCompute ||
        ms < kLeastShare * step_ms)
      continue;
    // Namesakes, such as one kernel on several shapes, have no one cost.
    const auto is_it = [&](const Op& each) { return each.name == op.name; };
    if (std::ranges::count_if(model.ops, is_it) != 1) continue;
    slow.push_back({op.name, ms, 1});
    ids.push_back(std::ranges::find_if(model.ops, is_it) - model.ops.begin());
  }
  if (ids.empty()) return {};
  const Peaks peaks = model.importer->DescribeDevice(model, model.units[0].plane).peaks;
  const std::vector<OpWork> works = model.importer->FindWork(model, ids);
  for (size_t i = 0; i < works.size(); ++i) {
    const Op& op = model.ops[ids[i]];
    const OpTime& time = times.ops.at({.place = op.place, .name = op.name, .program = op.program});
    OpTotals totals{.total = time.self_ms * 1e9, .peaks = peaks};
    totals.work.Add(works[i], static_cast<double>(time.count));
    slow[i].efficiency = Rates(totals).efficiency.value_or(1);
  }
  std::erase_if(slow, [](const SlowOp& op) {
    return !(op.efficiency > 0 && op.efficiency < kMostEfficiency);
  });
  return slow;
}

}  // namespace fleetprof

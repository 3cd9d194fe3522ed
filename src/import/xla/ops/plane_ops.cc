#include "import/xla/ops/plane_ops.h"

#include <algorithm>

namespace fleetprof {

size_t PlaneOps::Add(OpFacts facts) {
  ops.push_back({std::move(facts)});
  return ops.size() - 1;
}

void DeviceUse::Claim(const OpFacts& facts, OpTotals& totals) {
  totals.work.Add(facts.work, static_cast<double>(totals.count));
  totals.peaks = model.peaks;
  if (totals.work.flops || facts.runs_others) totals.with_known_flops = totals.self;
  if (!facts.runs_others) work.Add(totals.work);
}

void PlaneOps::AddDevice(DeviceUse device, size_t first) {
  for (auto& [facts, totals] : std::span(ops).subspan(first)) device.Claim(facts, totals);
  device.span = std::max(device.span, device.busy);
  devices.push_back(std::move(device));
}

double Hull::length() const { return static_cast<double>(std::max<Picos>(hull_.length(), 0)); }

}  // namespace fleetprof

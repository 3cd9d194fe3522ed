#include "analysis/ops/plane_ops.h"

#include <algorithm>

namespace fleetprof {

size_t PlaneOps::Add(OpFacts facts) {
  ops.push_back({std::move(facts)});
  return ops.size() - 1;
}

void PlaneOps::AddDevice(DeviceUse device, size_t first) {
  for (auto& [facts, totals] : std::span(ops).subspan(first)) {
    totals.work.Add(facts.work, static_cast<double>(totals.count));
    totals.peaks = device.model.peaks;
    if (totals.work.flops || facts.runs_others) totals.with_known_flops = totals.self;
    if (!facts.runs_others) device.work.Add(totals.work);
  }
  device.span = std::max(device.span, device.busy);
  devices.push_back(std::move(device));
}

void Nesting::Enter(size_t op, Interval span) {
  while (!open_.empty() &&
         (open_.back().span.end < span.end || open_.back().span.begin > span.begin)) {
    open_.pop_back();
  }
  // Where children overlap each other, the parent loses that time once.
  if (!open_.empty() && span.end > open_.back().children_end) {
    Open& parent = open_.back();
    Charge(parent.op, std::max(span.begin, parent.children_end) - span.end);
    parent.children_end = span.end;
  }
  if (span.length() > 0) open_.push_back({op, span, span.begin});
  if (op == kNoOp) return;
  ++ops_[op].totals.count;
  ops_[op].totals.total += static_cast<double>(span.length());
  Charge(op, span.length());
}

void Nesting::Charge(size_t op, Picos self) {
  if (op == kNoOp) return;
  ops_[op].totals.self += static_cast<double>(self);
  self_ += static_cast<double>(self);
}

Interval Hull::Add(Interval span, Interval window) {
  const Interval part{std::max(span.begin, window.begin), std::min(span.end, window.end)};
  if (part.end < part.begin) return {};
  hull_ = {std::min(hull_.begin, part.begin), std::max(hull_.end, part.end)};
  return part;
}

double Hull::length() const { return static_cast<double>(std::max<Picos>(hull_.length(), 0)); }

}  // namespace fleetprof

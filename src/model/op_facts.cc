#include "model/op_facts.h"

namespace fleetprof {
namespace {

// Written so that equal peaks stay exact.
void Blend(std::optional<double>& mean, const std::optional<double>& other, double weight) {
  if (mean && other) {
    *mean += (*other - *mean) * weight;
  } else {
    mean.reset();
  }
}

}  // namespace

void AddKnown(std::optional<double>& sum, const std::optional<double>& part) {
  if (part) sum = sum.value_or(0) + *part;
}

void OpWork::Add(const OpWork& other, double times) {
  // By reference: copying an optional that was just written in parts stalls the processor.
  const auto add = [times](std::optional<double>& sum, const std::optional<double>& part) {
    if (part) sum = sum.value_or(0) + *part * times;
  };
  add(flops, other.flops);
  add(normalized_flops, other.normalized_flops);
  add(bytes, other.bytes);
  for (size_t path = 0; path < kMemoryPaths; ++path) add(bytes_on[path], other.bytes_on[path]);
  estimated = estimated || other.estimated;
}

void OpTotals::Add(const OpTotals& other) {
  if (count == 0 && total == 0) {
    peaks = other.peaks;
    is_hidden = other.is_hidden;
  } else if (other.total > 0) {
    const double weight = other.total / (total + other.total);
    Blend(peaks.gflop_per_s, other.peaks.gflop_per_s, weight);
    for (size_t path = 0; path < kMemoryPaths; ++path) {
      Blend(peaks.gb_per_s[path], other.peaks.gb_per_s[path], weight);
    }
    is_hidden = is_hidden && other.is_hidden;
  }
  count += other.count;
  kernels += other.kernels;
  calls += other.calls;
  total += other.total;
  self += other.self;
  eager += other.eager;
  on_tensor_cores += other.on_tensor_cores;
  maybe_on_tensor_cores += other.maybe_on_tensor_cores;
  with_known_flops += other.with_known_flops;
  AddKnown(dma_stall, other.dma_stall);
  AddKnown(joules, other.joules);
  work.Add(other.work);
}

OpTotals OpTotals::Own(const OpFacts& facts) const {
  OpTotals own = *this;
  own.total = self;
  if (facts.runs_others) own.work = {};
  return own;
}

}  // namespace fleetprof

// Which collective a kernel or a span is a call of.
#pragma once

#include "import/torch/process_facts.h"
#include "model/collectives.h"

namespace fleetprof::torch {

// What all the calls with one type have in common.
struct CollectiveType {
  CollectiveId id;
  std::string kind;
  GroupLayout layout;
  std::optional<double> bytes;
  Collective::End end = Collective::End::kNeither;
  std::vector<std::string> possible_groups;
};

// NCCL's and RCCL's, and those that servers and mixtures of experts bring themselves.
bool IsCollectiveKernel(std::string_view name);

CollectiveType CollectiveOfKernel(const Trace& trace, const ProcessFacts& facts,
                                  const TypeOrigin& origin);

// gloo names no group. Where a rank is in several, a call's shape tells them apart, or else the
// `lane` of the thread that runs it.
CollectiveType CollectiveOfSpan(const Trace& trace, const ProcessFacts& facts,
                                const TypeOrigin& origin, size_t lane);

}  // namespace fleetprof::torch

// Turns fixes into the time that they save, and that into a gain.
#pragma once

#include <span>
#include "analysis/replay/fix.h"
#include "analysis/replay/peers.h"

namespace fleetprof {

// Thread-safe. The graph must outlive it.
class WhatIf {
 public:
  explicit WhatIf(const JobGraph& graph);

  // NOT_FOUND for a fix that fits nothing in the job, rather than a gain of 0.
  absl::StatusOr<Savings> SavingsOf(std::span<const Fix> fixes) const;
  // What a step of those hosts gains, in milliseconds. It is never more than the step.
  double GainMs(const Replay& replay, std::span<const size_t> hosts) const;
  // As recorded: the mean over those hosts and their counted steps.
  double StepMs(std::span<const size_t> hosts) const;

  const JobGraph& graph() const { return graph_; }
  const Peers& peers() const { return peers_; }
  // What each device of a pipeline computes in a step, by lane. Others are left out.
  const std::map<uint32_t, double>& stage_work() const { return stage_work_; }

 private:
  absl::Status MakeTypical(std::span<const Fix> hosts, Savings& savings) const;
  absl::Status Balance(Savings& savings) const;
  absl::Status Scale(const Fix& fix, Savings& savings) const;
  std::vector<double> SharesOfSmallOps(const Fix& fix) const;

  const JobGraph& graph_;
  const Peers peers_;
  const Replay recorded_;
  std::map<uint32_t, double> stage_work_;
};

}  // namespace fleetprof

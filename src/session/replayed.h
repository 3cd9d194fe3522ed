// What a session's job would do if it were changed.
#pragma once

#include <mutex>
#include <string>
#include <vector>
#include "analysis/replay/critical_path.h"
#include "analysis/replay/what_if.h"
#include "session/load.h"

namespace fleetprof {

// Times are milliseconds a step; with no steps, they are of the capture.
struct Prediction {
  std::vector<std::string> fixes;
  double step_ms;
  double gain_ms;
  bool per_step;
  std::vector<std::string> notes;  // Sentences: what it rests on.

  double predicted_ms() const { return step_ms - gain_ms; }
};

// A job that is ready for any number of replays. Thread-safe.
class ReplayedJob {
 public:
  ReplayedJob(LoadedJob loaded, StepRange steps);
  ReplayedJob(const ReplayedJob&) = delete;

  // FAILED_PRECONDITION if nothing runs ops, and NOT_FOUND for a fix that fits nothing.
  absl::StatusOr<Prediction> Predict(std::span<const Fix> fixes) const;

  const JobGraph& graph() const { return graph_; }
  std::span<const CriticalPath> paths() const;
  const std::vector<Problem>& problems() const { return loaded_.problems; }
  size_t MemoryBytes() const;

 private:
  const LoadedJob loaded_;
  const Job job_;
  const JobGraph graph_;
  const WhatIf what_if_;
  mutable std::once_flag paths_found_;
  mutable std::vector<CriticalPath> paths_;
};

std::string PredictionJson(const Prediction& prediction, const std::vector<Problem>& problems,
                           int indent = -1);

}  // namespace fleetprof

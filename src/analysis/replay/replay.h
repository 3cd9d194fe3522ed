// Runs a job's graph again with some of its time taken out.
#pragma once

#include <span>
#include <vector>
#include "analysis/replay/job_graph.h"

namespace fleetprof {

// What a fix takes out of the job.
struct Savings {
  explicit Savings(const JobGraph& graph);

  // Time that both would save is saved once.
  void Add(const Savings& other);
  // Leaves what these save beyond the others, for naming. It is not fit for a replay.
  void Subtract(const Savings& other);

  SpillVector<double> by_slice;  // Picoseconds; negative for work that is added.
  bool drops_reads = false;      // The hosts no longer block on their devices' results.
};

// The steps of a job as they would be. Times are milliseconds.
class Replay {
 public:
  // As recorded.
  explicit Replay(const JobGraph& graph) : Replay(graph, nullptr) {}
  Replay(const JobGraph& graph, const Savings& savings) : Replay(graph, &savings) {}

  // The mean over those hosts, which must have rows, of their steady period. A host that starts far
  // ahead of its devices lives off that lead for a while, so no period is less than what any
  // thread of its domain works in a step.
  double PeriodMs(std::span<const size_t> hosts) const;
  // Beside the host's rows.
  const std::vector<double>& StepsMs(size_t host) const { return steps_ms_[host]; }

 private:
  Replay(const JobGraph& graph, const Savings* savings);

  std::vector<std::vector<double>> steps_ms_;
  std::vector<double> periods_ms_;
};

// Those of all domains.
std::vector<size_t> HostsWithRows(const JobGraph& graph);

}  // namespace fleetprof

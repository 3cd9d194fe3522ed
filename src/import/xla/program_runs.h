// The compiled programs of a trace, and when the main one ran.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <string>
#include <vector>

#include "model/intervals.h"
#include "model/labels.h"

namespace fleetprof {

// Splits "jit_f(123)".
std::pair<std::string_view, uint64_t> SplitModuleName(std::string_view name);

// Names the program that an op belongs to. The plane must outlive it.
class ProgramNames {
 public:
  explicit ProgramNames(const Plane& plane);

  // Empty for an op outside any compiled program.
  std::string_view Of(const EventType& op) const;

 private:
  absl::flat_hash_map<uint64_t, std::string_view> by_id_;
};

struct ProgramRuns {
  std::string name;
  std::vector<Interval> runs;
};

// The whole runs, on the first unit, of the repeated program that takes the most time. Ops outside
// any program count as one. No runs unless there are at least three.
ProgramRuns FindProgramRuns(const Trace& trace, const Labels& labels);

}  // namespace fleetprof

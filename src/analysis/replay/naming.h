// Names some time as its user would look for it.
#pragma once

#include <map>
#include <string>
#include <vector>
#include "analysis/replay/job_graph.h"

namespace fleetprof {

using TimeByUse = std::map<uint32_t, double>;

struct NamedUse {
  uint32_t use = UseTable::kRoot;
  WorkKind kind = WorkKind::kUntraced;
  bool is_op = false;
  std::string name;  // Empty if no span covers it, or for many small ops.
  std::string
      inner;        // A function of the user's inside an annotation, if that has most of the time.
  double time = 0;  // Its part of what was asked about.
};

// The graph must outlive it.
class Namer {
 public:
  explicit Namer(const JobGraph& graph);

  // The kind that has the most of the time, and the innermost of the user's own spans that has most
  // of that. With no such span it is the library's call, or the op.
  NamedUse Name(const TimeByUse& times) const;
  // The outermost span around a use that is not the training loop or a function around that, or
  // else the use itself. One fix can take all of it.
  uint32_t TaskOf(uint32_t use) const;
  // Whether it holds most of the launching, and so most likely everything else.
  bool IsLoop(uint32_t use) const { return is_loop_[use]; }

 private:
  const UseTable& uses_;
  std::vector<bool> is_loop_;
};

}  // namespace fleetprof

// `index --gke`: the shards as the pods of an Indexed Job.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "cli/command.h"
#include "cli/job_flags.h"
#include "cli/tool_flags.h"

namespace fleetprof::cli {

// The flags store their values in this object.
class IndexJob {
 public:
  std::vector<Flag> Flags();

  bool wanted() const { return gke_; }

  // INVALID_ARGUMENT for a flag that would have no effect, or a path that no pod can reach.
  absl::Status Check(const std::string& path, bool is_shard) const;

  // Each pod runs `index PATH FLAGS` on its share of `files` files.
  Exit Run(const std::string& path, const Words& flags, size_t files) const;

 private:
  absl::StatusOr<deploy::kubernetes::JobPlan> Plan(const std::string& path) const;

  bool gke_ = false;
  bool dry_run_ = false;
  int parallelism_ = 0;
  ToolFlags tools_;
  JobFlags job_;
};

}  // namespace fleetprof::cli

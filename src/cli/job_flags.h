// What the commands that can run as a Kubernetes Job share.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "cli/command.h"
#include "deploy/kubernetes/job.h"

namespace fleetprof::cli {

// The flags store their values in this object.
class JobFlags {
 public:
  // `usual_account` tells the help which service account the Job has by default.
  std::vector<Flag> Flags(const std::string& usual_account);

  // INVALID_ARGUMENT if any was given. `remedy` ends the sentence "--image is for a Job, ...".
  absl::Status Refuse(std::string_view remedy) const;

  bool names_account() const;

  // A Job that runs `fleetprof ARGUMENTS` on `directory`. INVALID_ARGUMENT if none can.
  absl::StatusOr<deploy::kubernetes::JobPlan> Plan(const Location& directory,
                                                   Words arguments) const;

 private:
  deploy::kubernetes::JobPlan plan_;
  std::map<std::string, std::string> typed_;  // By flag. Empty unless it was given.
};

// Prints the pods' results on standard output. `progress` must outlive it.
deploy::kubernetes::JobConsole JobOnTerminal(Progress& progress, std::function<int()> interrupts);

// The status that all of a Job's pods agree on, and otherwise kPartial. One with none has failed.
Exit ExitOfJob(const deploy::kubernetes::JobStatuses& statuses);

}  // namespace fleetprof::cli

#pragma once

#include <sys/types.h>

#include <csignal>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"

namespace fleetprof {

// A child that runs as if it had been started in this process's place: with its streams, folder
// and environment, and with the signals that are sent to it. At most one may exist at a time.
class WrappedJob {
 public:
  // `command` is a program, looked for on PATH, and its arguments. NOT_FOUND if there is none.
  static absl::StatusOr<std::unique_ptr<WrappedJob>> Start(std::vector<std::string> command);

  WrappedJob(const WrappedJob&) = delete;
  WrappedJob& operator=(const WrappedJob&) = delete;
  ~WrappedJob();

  // Once this is true, SIGINT and SIGTERM are handled as they were before Start.
  bool HasEnded();

  // The exit status as a shell gives it: 128 plus the number of a signal that ended the job.
  int Wait();

 private:
  WrappedJob();
  void Reap(int options);

  std::map<int, struct sigaction> previous_;
  pid_t pid_ = 0;
  std::optional<int> status_;
};

}  // namespace fleetprof

// Runs other programs, from argument vectors. Errors name the program, but no argument or output.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"
#include "base/unique_fd.h"

namespace fleetprof {

struct Subprocess {
  // The program, which is looked up in PATH, and its arguments. No shell reads them.
  std::vector<std::string> arguments;
  // Names and values that are set on top of this process's environment.
  std::vector<std::pair<std::string, std::string>> environment;
  std::string input;  // All of its standard input.
  // If not negative, its standard output goes to this file and is not collected.
  int output_fd = -1;
  // A contained child and its descendants do not see Ctrl-C, cannot use the terminal, and end with
  // their ChildProcess, or with this process however it ends.
  bool contained = false;

  // These two are for RunSubprocess. The second is polled.
  std::chrono::milliseconds timeout{30'000};
  std::function<bool()> cancelled;
};

struct SubprocessResult {
  int exit_status = 0;  // 128 plus the signal's number, if a signal ended it.
  std::string out;
  std::string err;
};

// A running program, which is killed when this is destroyed. One thread may use it at a time.
class ChildProcess {
 public:
  // NOT_FOUND if there is no such program.
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(const Subprocess& subprocess);
  ~ChildProcess();

  // Collects output for at most `wait`, and says whether the child has ended. A child that is not
  // polled blocks once it has printed 64 KiB. Fails if more than 256 MiB is held
  // (RESOURCE_EXHAUSTED), or a contained child turns to the terminal (FAILED_PRECONDITION).
  absl::StatusOr<bool> Poll(std::chrono::milliseconds wait);

  // What it has printed so far, which the caller may consume; and its status once it has ended.
  SubprocessResult& result() { return result_; }

 private:
  explicit ChildProcess(std::string program) : program_(std::move(program)) {}
  absl::Status StartKeeper();
  absl::Status CheckForEnd();

  const std::string program_;
  pid_t pid_ = 0;  // 0 once it has been waited for.
  UniqueFd out_;
  UniqueFd err_;
  // Leads a contained child's process group, and kills it when `lifeline_` closes.
  pid_t keeper_ = 0;
  UniqueFd lifeline_;
  SubprocessResult result_;
};

// Runs it to its end. Any exit status is a result. It is killed once it runs out of time
// (DEADLINE_EXCEEDED), is cancelled (CANCELLED), or ChildProcess::Poll fails. Thread-safe.
absl::StatusOr<SubprocessResult> RunSubprocess(const Subprocess& subprocess);

// Starts it in a session of its own, so that it outlives this process and its terminal. Both its
// outputs are appended to the file `log`. Until this process ends, it may wait for the returned id.
absl::StatusOr<pid_t> StartDetached(const Subprocess& subprocess, const std::string& log);

}  // namespace fleetprof

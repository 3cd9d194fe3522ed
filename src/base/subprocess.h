// Runs a short-lived program and collects what it prints.
#pragma once

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "base/status.h"

namespace fleetprof {

struct Subprocess {
  // The program, which is looked up in PATH, and its arguments. No shell reads them.
  std::vector<std::string> arguments;
  // Names and values that are set on top of this process's environment.
  std::vector<std::pair<std::string, std::string>> environment;
  std::chrono::milliseconds timeout{30'000};
};

struct SubprocessResult {
  int exit_status = 0;  // 128 plus the signal's number, if a signal ended it.
  std::string out;
  std::string err;
};

// Runs it to its end with an empty standard input. Any exit status is a result. NOT_FOUND if there
// is no such program. It is killed once it runs out of time (DEADLINE_EXCEEDED) or has printed
// 16 MiB (RESOURCE_EXHAUSTED). Errors name the program, but no argument or output. Thread-safe.
absl::StatusOr<SubprocessResult> RunSubprocess(const Subprocess& subprocess);

}  // namespace fleetprof

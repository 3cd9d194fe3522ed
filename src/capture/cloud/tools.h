// gcloud and kubectl, as child programs. All calls go through here, so that the user's choice of
// project, route and cluster reaches each one.
#pragma once

#include <chrono>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "base/subprocess.h"

namespace fleetprof {

using Words = std::vector<std::string>;

// An empty text leaves the choice to the tool's own configuration.
struct ToolOptions {
  std::string project;
  bool tunnel_through_iap = false;
  bool internal_ip = false;
  bool use_ssh_proxy = false;
  std::string context;
  std::string kube_namespace;

  // If set, is told each command and what it printed. Called from any thread.
  std::function<void(const std::string& text)> trace;
  // If set, is polled, and ends the call with CANCELLED. Clean-up needs a copy without it.
  std::function<bool()> cancelled;

  // These two do nothing unless `trace` is set.
  void TraceCommand(const Subprocess& call) const;
  void TraceOutput(std::string_view printed) const;
};

// The command as a person would type it.
std::string CommandText(const Words& arguments);

// "--name" of "--name=value".
std::string_view FlagName(std::string_view word);

// Thread-safe.
class Tool {
 public:
  const ToolOptions& options() const { return options_; }

  // Any exit status is a result. A missing tool gives UNIMPLEMENTED, with how to install it.
  absl::StatusOr<SubprocessResult> Try(const Subprocess& call) const;

  // Its standard output. If it fails, the error is ToolError's.
  absl::StatusOr<std::string> Run(const Subprocess& call) const;

  // For a call that goes on running, such as a tunnel.
  absl::StatusOr<std::unique_ptr<ChildProcess>> Start(const Subprocess& call) const;

 protected:
  Tool(ToolOptions options, std::string remedy)
      : options_(std::move(options)), remedy_(std::move(remedy)) {}

  // Contained, cancellable, and with two minutes to finish.
  Subprocess CallOf(Words arguments) const;

 private:
  absl::Status Explained(const absl::Status& failure_to_run, const Subprocess& call) const;

  ToolOptions options_;
  std::string remedy_;
};

// What the failed tool said, on one line. Where its words tell, the code is PERMISSION_DENIED,
// UNAUTHENTICATED, NOT_FOUND, ALREADY_EXISTS or RESOURCE_EXHAUSTED; otherwise UNKNOWN.
absl::Status ToolError(const Subprocess& call, const SubprocessResult& result);

class Gcloud : public Tool {
 public:
  explicit Gcloud(ToolOptions options);

  // `gcloud WORDS`, which never prompts, and fails if part of a listing is denied.
  Subprocess Call(Words words) const;

  // As Call, for `compute ssh` and its kin, with the route's flags and then `-- SSH_ARGUMENTS`.
  Subprocess SshCall(Words words, const Words& ssh_arguments) const;
};

class Kubectl : public Tool {
 public:
  explicit Kubectl(ToolOptions options);

  // `kubectl WORDS`, in the chosen context and namespace.
  Subprocess Call(const Words& words) const;
};

}  // namespace fleetprof

// What create, list, connect and delete share: their common flags, the choice of a provider, and
// the dialogue with the user.
#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/interrupts.h"
#include "cli/command.h"
#include "cli/tool_flags.h"
#include "deploy/provider.h"

namespace fleetprof::cli {

struct InstanceFlags {
  // The command with the common flags after its own. They refer to this object.
  // `xprofiler_flags` are those of its own that `xprofiler` has too.
  Command Complete(Command command, std::vector<std::string> xprofiler_flags);

  // For a command with no time limit of its own.
  Flag TimeLimit();

  ToolFlags tools;
  std::vector<std::string> extras;
  std::chrono::milliseconds time_limit{0};  // Zero leaves each call its own.
  bool gke = false;
  bool json = false;
  bool dry_run = false;
};

// An instance is wanted if it has one of these, or if there are none.
struct InstanceChoice {
  static absl::StatusOr<InstanceChoice> Of(std::vector<std::string> names,
                                           const std::vector<std::string>& typed_directories);
  bool operator()(const deploy::Instance& instance) const;

  std::vector<std::string> names;
  std::vector<std::string> log_directories;
};

// While it lives, the first Ctrl-C cancels what providers do instead of ending the process.
class InstanceConsole {
 public:
  using Verb = deploy::ProviderContext::Command;
  InstanceConsole(const InstanceFlags& flags, Verb verb);

  const deploy::ProviderContext& context() const { return context_; }

  // Where `zone` and --gke point. Fails for, or warns of, flags that mean nothing there.
  absl::StatusOr<deploy::Platform> PlatformFor(const std::string& zone);

  // The flags that lead another command to the same project or cluster, each after a space.
  std::string ScopeFlags() const;

  void Note(const std::string& text) { progress_.PrintLine(text); }

  // Text for people: on standard output, unless that is for JSON.
  void Say(const std::string& lines);

  // With --json it prints `json`; otherwise `text`.
  void Result(const std::string& json, const std::string& text);

  // Only y or Y agrees, as in `xprofiler`. At the end of input it fails, with `remedy`.
  absl::StatusOr<bool> Ask(const std::string& question, const std::string& remedy);

  // The exit status for what a command returned, whose error it prints.
  Exit Finish(const absl::StatusOr<Exit>& outcome);

 private:
  bool IsOutOfTime() const;

  const InstanceFlags& flags_;
  // Of the command, or of what follows its last question.
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  Progress progress_;
  std::optional<InterruptCounter> interrupts_;
  deploy::ProviderContext context_;
};

// The wanted instances in any of `request`'s zones, in order of zone and name.
absl::StatusOr<std::vector<deploy::Instance>> FindInstances(deploy::Provider& provider,
                                                            const deploy::ListRequest& request);

// The request for what `choice` wants in one zone, or in all if `zone` is empty.
deploy::ListRequest RequestFor(const InstanceChoice& choice, const std::string& zone);

// "on this machine", "in us-central1-a" or "in the cluster".
std::string PlaceName(deploy::Platform platform, const std::string& zone);

// Says that a listing worked, and had none of these names or directories.
absl::Status NoInstance(const std::vector<std::string>& sought, deploy::Platform platform,
                        const std::string& zone);

}  // namespace fleetprof::cli

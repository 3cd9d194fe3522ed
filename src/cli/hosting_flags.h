// The flags of `serve` that say who may use the viewer, and what it may reach.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/command.h"
#include "server/access.h"
#include "server/capture_policy.h"

namespace fleetprof::cli {

struct Hosting {
  IpAddress address;
  AccessRules access;
  std::optional<CapturePolicy> capture;
  bool is_embedded = false;
};

// FLEETPROF_TOKEN, or "" if that is unset. A value that is empty or no fit token is an error.
absl::StatusOr<std::string> TokenFromEnvironment();

class HostingFlags {
 public:
  // They refer to this object.
  std::vector<Flag> Flags();

  // Fails for flags that would leave the viewer open to the network.
  absl::StatusOr<Hosting> Resolve() const;

 private:
  absl::StatusOr<std::string> Token() const;

  std::string address_ = "127.0.0.1";
  std::optional<std::string> token_;
  std::optional<std::string> token_file_;
  bool trust_loopback_ = false;
  bool proxy_authenticates_ = false;
  std::vector<std::string> public_hosts_;
  std::vector<std::string> allow_capture_;
  bool hide_capture_ = false;
  bool embed_ = false;
};

}  // namespace fleetprof::cli

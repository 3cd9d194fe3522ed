// A name at Google's inverting proxy, which signs visitors in and holds their requests for an
// agent.
#pragma once

#include <string>

#include "base/status.h"

namespace fleetprof::hosting {

struct ProxyRegistration {
  std::string proxy;  // The URL that the agent polls, which ends in a slash.
  std::string backend_id;
  std::string hostname;  // What visitors open.

  std::string Url() const { return "https://" + hostname; }
};

// Asks the proxy of this VM's region for a name. No error holds a token.
absl::StatusOr<ProxyRegistration> RegisterThisVm();

absl::Status SaveRegistration(const ProxyRegistration& registration, const std::string& path);
absl::StatusOr<ProxyRegistration> LoadRegistration(const std::string& path);

}  // namespace fleetprof::hosting

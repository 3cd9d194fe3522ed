// Who this VM is, from Compute Engine's metadata server or the one that GCE_METADATA_HOST names.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"
#include "store/http_client.h"

namespace fleetprof::hosting {

absl::StatusOr<std::string> ZoneOfThisVm();

// What the inverting proxy asks of each request. Both are secrets.
struct VmIdentity {
  std::string access_token;
  std::string identity_token;

  void AddTo(HttpRequest& request) const;
  std::vector<std::string> Secrets() const { return {access_token, identity_token}; }
};

absl::StatusOr<VmIdentity> IdentityOfThisVm(std::string_view audience);

}  // namespace fleetprof::hosting

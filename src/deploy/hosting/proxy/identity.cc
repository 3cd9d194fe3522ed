#include "deploy/hosting/proxy/identity.h"

#include "base/text.h"
#include "store/gcs/default_credentials.h"

namespace fleetprof::hosting {
namespace {

absl::StatusOr<std::string> Ask(const std::string& entry) {
  const std::optional<std::string> host = gcs::MetadataHost(gcs::Search::kEverywhere);
  if (!host) {
    return absl::FailedPreconditionError(
        "Google's proxy serves only Compute Engine VMs and GKE nodes, and this is neither");
  }
  return gcs::AskMetadataServer(*host, entry);
}

}  // namespace

absl::StatusOr<std::string> ZoneOfThisVm() {
  FP_ASSIGN_OR_RETURN(const std::string path, Ask("zone"));
  return std::string(Trim(std::string_view(path).substr(path.rfind('/') + 1)));
}

void VmIdentity::AddTo(HttpRequest& request) const {
  request.headers.emplace_back("Authorization", "Bearer " + access_token);
  request.headers.emplace_back("X-Inverting-Proxy-VM-ID", identity_token);
}

absl::StatusOr<VmIdentity> IdentityOfThisVm(std::string_view audience) {
  FP_ASSIGN_OR_RETURN(const std::string reply, Ask("service-accounts/default/token"));
  FP_ASSIGN_OR_RETURN(gcs::Token token, gcs::ParseTokenReply(gcs::kMetadataServer, reply));
  FP_ASSIGN_OR_RETURN(
      const std::string identity,
      Ask("service-accounts/default/identity?format=full&audience=" + PercentEncode(audience)));
  return VmIdentity{std::move(token.secret), std::string(Trim(identity))};
}

}  // namespace fleetprof::hosting

// Workload identity federation: a token from another issuer is exchanged for one of Google's.
#pragma once

#include "store/gcs/oauth.h"

namespace fleetprof::gcs {

// `file` is a credential file of the type "external_account".
absl::StatusOr<Token> ExternalAccountToken(const JsonNode& file, std::string_view scope);

}  // namespace fleetprof::gcs

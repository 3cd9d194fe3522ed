// Temporary credentials for a role, from AWS's Security Token Service.
#pragma once

#include <string>

#include "store/s3/config.h"
#include "store/s3/credentials.h"

namespace fleetprof::s3 {

// `role` has the settings of a profile: role_arn, and optionally role_session_name,
// duration_seconds and external_id. `origin` says in words where they come from.

absl::StatusOr<Credentials> AssumeRole(const Config& config, const Profile& role,
                                       const Credentials& caller, const std::string& origin);

// Reads `token_file` at each call, because the platform replaces the token in it.
absl::StatusOr<Credentials> AssumeRoleWithWebIdentity(const Config& config, const Profile& role,
                                                      const std::string& token_file,
                                                      const std::string& origin);

}  // namespace fleetprof::s3

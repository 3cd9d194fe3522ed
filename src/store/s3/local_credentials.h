// Credentials that something on this machine hands out, as JSON.
#pragma once

#include "store/s3/config.h"
#include "store/s3/credentials.h"

namespace fleetprof::s3 {

// Runs the profile's credential_process.
absl::StatusOr<Credentials> ProcessCredentials(const Profile& profile);

// Whether the variables of ECS or EKS Pod Identity name a server.
bool HasContainerCredentials();
absl::StatusOr<Credentials> ContainerCredentials();

// Asks the instance metadata service, but only if a setting names one or this machine is on EC2.
// Anonymous, with the reason as the origin, if it is not asked or the instance has no role.
absl::StatusOr<Credentials> InstanceCredentials(const Config& config);

}  // namespace fleetprof::s3

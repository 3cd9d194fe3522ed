#pragma once

#include "store/s3/credentials.h"

namespace fleetprof::s3 {

// Looks where the AWS command line looks, in its order, reading all files anew. A source that is
// set up but does not work is an error, so no other identity is ever used in its place. With no
// source at all the result is anonymous.
absl::StatusOr<Credentials> FindCredentials();

}  // namespace fleetprof::s3

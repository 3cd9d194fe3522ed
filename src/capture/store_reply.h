// From a server's reply to a file in the session's folder.
#pragma once

#include <cstdint>

#include "base/status.h"
#include "fleetprof/profile_reply.h"
#include "store/location.h"

namespace fleetprof {

// Makes `file` hold the trace that `reply` carries, or that its server wrote, and returns its size.
// An empty trace is an error and leaves nothing behind. No other trace is dropped unless the error
// says so: one that cannot be stored is kept under `rescue_folder`, or where the server put it, and
// the message says how to bring it in. FailureOf classifies the errors.
absl::StatusOr<uint64_t> StoreReply(const ProfileReply& reply, const Location& file,
                                    const Location& rescue_folder);

}  // namespace fleetprof

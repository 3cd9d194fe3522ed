// Which local user is at the other end of a TCP connection.
#pragma once

#include <sys/types.h>

#include <optional>

namespace fleetprof {

// The user who made the peer of the connected socket `fd`, by the kernel's own record. Nothing if
// the peer is on another machine or in another network namespace, or has been closed.
std::optional<uid_t> OwnerOfPeer(int fd);

}  // namespace fleetprof

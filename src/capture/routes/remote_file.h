// Brings in a trace that a server wrote to its own disk. The host needs sh, wc, cat, rm and rmdir.
#pragma once

#include <string>

#include "capture/routes/tunnels.h"
#include "fleetprof/profile_reply.h"

namespace fleetprof::routes {

// All of the file, or an error. What the host prints at login does not get into it.
absl::StatusOr<SharedBytes> ReadRemoteFile(const RemoteShell& shell, const std::string& path);

// With `folder_too`, also removes the folder that held it, if that is then empty.
absl::Status RemoveRemoteFile(const RemoteShell& shell, const std::string& path, bool folder_too);

}  // namespace fleetprof::routes

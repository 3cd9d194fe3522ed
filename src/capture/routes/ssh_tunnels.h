#pragma once

#include <memory>
#include <string>

#include "capture/routes/tunnels.h"

namespace fleetprof::routes {

// A gcloud call costs seconds and about 100 MB, so one host is made the gateway to all that it can
// dial, as a job's hosts can each other. Only the rest get connections of their own.
std::unique_ptr<Tunnels> SshTunnels(Gcloud gcloud, std::string zone, TunnelLimits limits);

}  // namespace fleetprof::routes

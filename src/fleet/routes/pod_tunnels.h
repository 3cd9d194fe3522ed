#pragma once

#include <memory>
#include <string>

#include "fleet/routes/tunnels.h"

namespace fleetprof::fleet::routes {

// A `kubectl port-forward` for each host. Programs run in `container`, or in the pod's default one
// if that is empty.
std::unique_ptr<Tunnels> PodTunnels(Kubectl kubectl, std::string container, TunnelLimits limits);

}  // namespace fleetprof::fleet::routes

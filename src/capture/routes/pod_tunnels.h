#pragma once

#include <memory>
#include <string>

#include "capture/routes/tunnels.h"

namespace fleetprof::routes {

// A `kubectl port-forward` for each host. Programs run in `container`, or in the pod's default one
// if that is empty.
std::unique_ptr<Tunnels> PodTunnels(Kubectl kubectl, std::string container, TunnelLimits limits);

}  // namespace fleetprof::routes

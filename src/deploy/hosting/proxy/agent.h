#pragma once

#include <functional>

#include "deploy/hosting/proxy/registration.h"
#include "deploy/hosting/proxy/viewer_exchange.h"

namespace fleetprof::hosting {

// Takes visitors' requests from the proxy to the viewer and the replies back, many at once, for as
// long as the process lives. It only dials out. Any thread may call `on_trouble`.
[[noreturn]] void RunProxyAgent(const ProxyRegistration& registration,
                                const ViewerBehindProxy& viewer,
                                const std::function<void(const absl::Status&)>& on_trouble);

}  // namespace fleetprof::hosting

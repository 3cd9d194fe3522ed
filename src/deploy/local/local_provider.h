// Viewers on this machine: each is a `fleetprof serve` in a session of its own.
#pragma once

#include <memory>

#include "deploy/provider.h"

namespace fleetprof::deploy {

// The extras of `create` are flags for `serve`. Forward has no command to give, and only checks
// that the viewer runs.
std::unique_ptr<Provider> MakeLocalProvider(ProviderContext context);

}  // namespace fleetprof::deploy

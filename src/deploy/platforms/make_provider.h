#pragma once

#include <memory>

#include "deploy/provider.h"

namespace fleetprof::deploy {

std::unique_ptr<Provider> MakeProvider(Platform platform, ProviderContext context);

}  // namespace fleetprof::deploy

// Instances as text and as JSON.
#pragma once

#include <span>
#include <string>

#include "deploy/provider.h"

namespace fleetprof::cli {

// In `xprofiler`'s columns and layout, which scripts cut up. An instance that is not running has
// its status, in brackets, in place of its URL.
std::string InstanceTable(std::span<const deploy::Instance> instances);

// An object, or a list of them, with null for what is not known.
std::string InstanceJson(const deploy::Instance& instance);
std::string InstancesJson(std::span<const deploy::Instance> instances);

}  // namespace fleetprof::cli

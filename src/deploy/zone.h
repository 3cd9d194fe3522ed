#pragma once

#include <string>

namespace fleetprof::deploy {

// "us-central1" of Google Cloud's zone "us-central1-a".
inline std::string RegionOf(const std::string& zone) { return zone.substr(0, zone.rfind('-')); }

}  // namespace fleetprof::deploy

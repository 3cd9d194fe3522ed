#pragma once

#include <memory>
#include <span>

#include "import/xplane/xspace_details.h"

namespace fleetprof::xspace {

// Both must outlive it.
std::unique_ptr<ArgumentReader> MakeArgumentReader(const FileReader& file,
                                                   std::span<const PlaneSource> planes);

}  // namespace fleetprof::xspace

#pragma once

#include "store/store.h"

namespace fleetprof {

// The store that serves `location`. It lives as long as the process.
Store& StoreFor(const Location& location);

}  // namespace fleetprof

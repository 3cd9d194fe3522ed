#pragma once

#include "catalog/catalog.h"
#include "server/http.h"

namespace fleetprof {

// Answers a request as docs/http-api.md says. May take as long as loading a session does.
Response Route(Catalog& catalog, const Request& request);

}  // namespace fleetprof

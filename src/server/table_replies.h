// The bodies of /api/tables and /api/table.
#pragma once

#include <string>

#include "catalog/discovery.h"
#include "server/http.h"

namespace fleetprof {

absl::StatusOr<std::string> TablesReply(const Session& session, const Query& query);
absl::StatusOr<std::string> TableReply(const Session& session, const Query& query);

}  // namespace fleetprof

// The bodies of the /api/timeline routes.
#pragma once

#include <string>

#include "catalog/timeline.h"
#include "server/http.h"

namespace fleetprof {

std::string TracksReply(const Timeline& timeline, const std::string& version);
absl::StatusOr<std::string> SlicesReply(const Timeline& timeline, const Query& query);
absl::StatusOr<std::string> EventReply(const Timeline& timeline, const Query& query);

}  // namespace fleetprof

#pragma once

#include <optional>
#include <string_view>

#include "server/http/http.h"

namespace fleetprof {

// The file of the embedded web app that is served at `path`.
std::optional<Response> WebAsset(std::string_view path);

}  // namespace fleetprof

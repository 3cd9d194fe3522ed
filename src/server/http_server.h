// HTTP/1.1 on loopback. One thread serves every connection; handlers run on a pool of their own.
#pragma once

#include <cstdint>
#include <functional>

#include "base/status.h"
#include "server/http.h"

namespace fleetprof {

// Called from several threads at once. It may block, but must not throw.
using HttpHandler = std::function<Response(const Request&)>;

// Listens on 127.0.0.1 (`port` 0 picks a free one), calls `on_listening` with the port, and serves
// until SIGINT or SIGTERM. ALREADY_EXISTS if the port is taken.
absl::Status ServeHttp(uint16_t port, const HttpHandler& handler,
                       const std::function<void(uint16_t port)>& on_listening);

}  // namespace fleetprof

// Looks at a port of this machine's loopback.
#pragma once

#include <cstdint>
#include <functional>

namespace fleetprof::deploy {

// Whether another program has it, for IPv4 or IPv6: "localhost" may mean either.
bool IsPortTaken(uint16_t port);

enum class HttpProbe {
  kNotListening,
  kHungUp,  // As a tunnel does whose far end refuses.
  kGaveUp,
  kAnswered,  // With any status: `xprofiler`'s viewers have no health route.
};

// Asks for /healthz, and waits until something happens or `give_up` says so.
HttpProbe ProbeHttp(uint16_t port, const std::function<bool()>& give_up);

}  // namespace fleetprof::deploy

// The tunnels that `connect` leaves open. They are known from their records alone, so one can be
// closed after its instance is gone, and with no network.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "deploy/local/records.h"
#include "deploy/provider.h"

namespace fleetprof::deploy {

class Tunnels {
 public:
  // `scope` tells projects and clusters apart. It is empty for the tool's own default.
  Tunnels(ProviderContext context, std::string scope);

  // Returns the local URL once the viewer has answered there. A tunnel from that port to that
  // instance is replaced; anything else on the port is an error.
  absl::StatusOr<std::string> Open(const Instance& instance, uint16_t port,
                                   const TunnelCommand& command,
                                   std::chrono::milliseconds timeout) const;

  // Closes those to the requested instances, from any port or the given one. Returns those that
  // were open, each with its local URL.
  absl::StatusOr<std::vector<Instance>> Close(Platform platform, const ListRequest& request,
                                              std::optional<uint16_t> port) const;

 private:
  absl::Status FreePort(const Instance& instance, uint16_t port) const;

  ProviderContext context_;
  std::string scope_;
  Records records_;
};

}  // namespace fleetprof::deploy

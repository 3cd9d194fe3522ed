// HTTP/1.1. One thread serves every connection, so an idle one costs only its socket; requests are
// answered on pools of other threads.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "base/status.h"
#include "server/http/http.h"

namespace fleetprof {

enum class Pace {
  kInstant,  // Never blocks. Answered even when every pool is busy.
  kQuick,
  kSlow,  // Has a pool of its own, so that quick requests never queue behind it.
};

class HttpService {
 public:
  virtual ~HttpService() = default;

  // Whether requests need their `local_user`, which takes a look-up for each connection.
  virtual bool NeedsLocalUser() const { return false; }
  // Must not block.
  virtual Pace PaceOf(const Request& request) const = 0;
  // Called from several threads at once. `request` outlives the reply's stream.
  virtual Response Answer(const Request& request) = 0;
  // Ends work that outlives requests, and waits for it. Called once, when no new connection is
  // accepted any more.
  virtual void Stop() {}
};

// Listens on `address`, an IP address (`port` 0 picks a free one), calls `on_listening` with the
// port, and serves until SIGINT, SIGTERM or SIGHUP. ALREADY_EXISTS if the port is taken.
//
// On the signal, running requests count as abandoned, and get a few seconds to end. If one does
// not, the process exits with status 0 instead of returning. A second signal ends it at once.
absl::Status ServeHttp(const std::string& address, uint16_t port, HttpService& service,
                       const std::function<void(uint16_t port)>& on_listening);

// Serves on a thread of its own for as long as it lives, and leaves signals alone. It is for a
// service whose every request is kInstant.
class BackgroundServer {
 public:
  // As ServeHttp. `service` must outlive it.
  static absl::StatusOr<std::unique_ptr<BackgroundServer>> Start(const std::string& address,
                                                                 uint16_t port,
                                                                 HttpService& service);
  virtual ~BackgroundServer() = default;

  virtual uint16_t port() const = 0;
};

}  // namespace fleetprof

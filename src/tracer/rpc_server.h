// Unary gRPC calls on bytes. It uses gRPC's C interface, because only there can many servers share
// one queue and so one thread.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/status.h"

namespace fleetprof::tracer {

// A call that awaits its answer. It gets at most one, from any thread.
class ServerCall {
 public:
  using Parts = std::vector<std::shared_ptr<const std::string>>;

  virtual ~ServerCall() = default;

  // The parts are sent from where they lie. Nothing happens if the client has gone.
  virtual void Answer(const absl::StatusOr<Parts>& reply) = 0;
  // Whether the client has gone, or has been answered.
  virtual bool over() const = 0;
};

// The tag and the length that go before a field of `size` bytes. With it a reply can hold a trace
// where it lies, which protobuf's own serializer would copy.
std::shared_ptr<const std::string> FieldHead(uint32_t field, uint64_t size);

class RpcServer {
 public:
  // Runs on the network thread, so it must be quick. So does the function that it may return,
  // which is called when the call is over.
  using Handler = std::function<std::function<void()>(
      std::string_view method, const std::string& request, std::shared_ptr<ServerCall> call)>;

  static absl::StatusOr<std::unique_ptr<RpcServer>> Listen(const std::string& address,
                                                           Handler handler);

  // Lets running calls finish for a few seconds, cancels the rest, and waits until all are gone.
  virtual ~RpcServer() = default;

  virtual int port() const = 0;
};

}  // namespace fleetprof::tracer

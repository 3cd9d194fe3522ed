// The Unix socket on which Kineto's datagrams arrive.
#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"
#include "base/unique_fd.h"

namespace fleetprof::run {

using Clock = std::chrono::system_clock;

struct Datagram {
  std::string bytes;
  std::string sender;  // The path of its socket.
  pid_t pid = 0;       // From the kernel, and so true here even if the sender is in a container.
  Clock::time_point sent;
};

class DaemonSocket {
 public:
  // `path` must fit a socket's address.
  static absl::StatusOr<DaemonSocket> Bind(const std::string& path);

  // Nothing if none comes within `patience`.
  std::optional<Datagram> Receive(std::chrono::milliseconds patience) const;

  // Never blocks. False if the reply was not queued, as when the sender has ended.
  bool Reply(const Datagram& to, std::string_view bytes) const;

 private:
  explicit DaemonSocket(UniqueFd fd) : fd_(std::move(fd)) {}

  UniqueFd fd_;
};

}  // namespace fleetprof::run

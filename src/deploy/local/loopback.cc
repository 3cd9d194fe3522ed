#include "deploy/local/loopback.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <string>
#include <string_view>

#include "base/unique_fd.h"

namespace fleetprof::deploy {
namespace {

sockaddr_in LoopbackV4(uint16_t port) {
  return {.sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

template <typename SocketAddress>
bool IsTaken(int family, const SocketAddress& address) {
  const UniqueFd probe(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;  // Connections that have just closed do not count.
  setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  return bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 &&
         errno == EADDRINUSE;
}

}  // namespace

bool IsPortTaken(uint16_t port) {
  const sockaddr_in6 v6{
      .sin6_family = AF_INET6, .sin6_port = htons(port), .sin6_addr = in6addr_loopback};
  return IsTaken(AF_INET, LoopbackV4(port)) || IsTaken(AF_INET6, v6);
}

HttpProbe ProbeHttp(uint16_t port, const std::function<bool()>& give_up) {
  const UniqueFd peer(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address = LoopbackV4(port);
  if (connect(peer.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return HttpProbe::kNotListening;
  }
  constexpr std::string_view kRequest =
      "GET /healthz HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n";
  send(peer.get(), kRequest.data(), kRequest.size(), MSG_NOSIGNAL);

  // It reads to the end, because kubectl takes a reset connection for a lost pod.
  constexpr size_t kEnough = 1 << 20;
  std::string reply;
  for (bool ended = false; !ended && reply.size() < kEnough;) {
    pollfd waiting{peer.get(), POLLIN, 0};
    if (poll(&waiting, 1, 200) <= 0) {
      if (!reply.empty()) break;
      if (give_up()) return HttpProbe::kGaveUp;
      continue;
    }
    char block[4096];
    const ssize_t size = read(peer.get(), block, sizeof block);
    if (size > 0) reply.append(block, size);
    ended = size <= 0;
  }
  return reply.starts_with("HTTP/") ? HttpProbe::kAnswered : HttpProbe::kHungUp;
}

}  // namespace fleetprof::deploy

#include "run/daemon_socket.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <array>
#include <cerrno>
#include <cstring>

namespace fleetprof::run {
namespace {

sockaddr_un SocketAddress(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

void ReadControl(msghdr& message, Datagram& datagram) {
  for (cmsghdr* part = CMSG_FIRSTHDR(&message); part != nullptr;
       part = CMSG_NXTHDR(&message, part)) {
    if (part->cmsg_type == SCM_CREDENTIALS) {
      ucred credentials{};
      std::memcpy(&credentials, CMSG_DATA(part), sizeof credentials);
      datagram.pid = credentials.pid;
    } else if (part->cmsg_type == SCM_TIMESTAMP) {
      timeval time{};
      std::memcpy(&time, CMSG_DATA(part), sizeof time);
      datagram.sent = Clock::time_point(std::chrono::seconds(time.tv_sec) +
                                        std::chrono::microseconds(time.tv_usec));
    }
  }
}

}  // namespace

absl::StatusOr<DaemonSocket> DaemonSocket::Bind(const std::string& path) {
  UniqueFd fd(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  const sockaddr_un address = SocketAddress(path);
  const int on = 1;
  if (!fd.valid() || setsockopt(fd.get(), SOL_SOCKET, SO_PASSCRED, &on, sizeof on) != 0 ||
      bind(fd.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
    return ErrnoError("cannot make the socket " + path, errno);
  }
  // Where a kernel lacks this, a datagram is dated when it is read.
  setsockopt(fd.get(), SOL_SOCKET, SO_TIMESTAMP, &on, sizeof on);
  return DaemonSocket(std::move(fd));
}

std::optional<Datagram> DaemonSocket::Receive(std::chrono::milliseconds patience) const {
  pollfd readable{.fd = fd_.get(), .events = POLLIN, .revents = 0};
  if (poll(&readable, 1, static_cast<int>(patience.count())) <= 0) return std::nullopt;

  std::array<char, 4096> bytes{};
  iovec buffer{bytes.data(), bytes.size()};
  sockaddr_un sender{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(ucred)) + CMSG_SPACE(sizeof(timeval))>
      control{};
  msghdr message{.msg_name = &sender,
                 .msg_namelen = sizeof sender,
                 .msg_iov = &buffer,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size(),
                 .msg_flags = 0};
  const ssize_t size = recvmsg(fd_.get(), &message, 0);
  if (size < 0) return std::nullopt;
  Datagram datagram{.bytes = std::string(bytes.data(), size),
                    .sender = {sender.sun_path, strnlen(sender.sun_path, sizeof sender.sun_path)},
                    .sent = Clock::now()};
  ReadControl(message, datagram);
  return datagram;
}

bool DaemonSocket::Reply(const Datagram& to, std::string_view bytes) const {
  const sockaddr_un address = SocketAddress(to.sender);
  return sendto(fd_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL,
                reinterpret_cast<const sockaddr*>(&address), sizeof address) >= 0;
}

}  // namespace fleetprof::run

#include "server/http/socket_owner.h"

#include <fmt/core.h>
#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cstring>
#include <fstream>
#include <string>

#include "base/number.h"
#include "base/text.h"
#include "base/unique_fd.h"

namespace fleetprof {
namespace {

struct SocketEnd {
  uint8_t family = AF_UNSPEC;
  uint16_t port = 0;                  // In network order.
  std::array<uint32_t, 4> address{};  // Likewise. IPv4 takes the first.
};

SocketEnd EndOf(int fd, int (*get_name)(int, sockaddr*, socklen_t*)) {
  union {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
  } name{.v6 = {}};
  socklen_t size = sizeof name;
  if (get_name(fd, &name.any, &size) != 0) return {};
  if (name.any.sa_family == AF_INET) return {AF_INET, name.v4.sin_port, {name.v4.sin_addr.s_addr}};
  SocketEnd end{AF_INET6, name.v6.sin6_port};
  std::memcpy(end.address.data(), &name.v6.sin6_addr, sizeof end.address);
  return end;
}

// A socket that its owner has closed lingers with no inode, and then seems to be root's.
std::optional<uid_t> OwnerIfOpen(std::optional<uid_t> user, uint64_t inode) {
  return inode != 0 ? user : std::nullopt;
}

// One look-up in the kernel's table, as `ss` does.
std::optional<uid_t> AskSockDiag(const SocketEnd& peer, const SocketEnd& own) {
  struct {
    nlmsghdr header;
    inet_diag_req_v2 request;
  } question{{.nlmsg_len = sizeof question,
              .nlmsg_type = SOCK_DIAG_BY_FAMILY,
              .nlmsg_flags = NLM_F_REQUEST},
             {.sdiag_family = peer.family,
              .sdiag_protocol = IPPROTO_TCP,
              .idiag_states = ~0U,
              .id = {.idiag_sport = peer.port,
                     .idiag_dport = own.port,
                     .idiag_cookie = {INET_DIAG_NOCOOKIE, INET_DIAG_NOCOOKIE}}}};
  std::memcpy(question.request.id.idiag_src, peer.address.data(), sizeof peer.address);
  std::memcpy(question.request.id.idiag_dst, own.address.data(), sizeof own.address);
  struct {
    nlmsghdr header;
    inet_diag_msg socket;
  } answer{};
  const UniqueFd netlink(socket(AF_NETLINK, SOCK_DGRAM | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
  const bool answered =
      send(netlink.get(), &question, sizeof question, 0) == sizeof question &&
      recv(netlink.get(), &answer, sizeof answer, MSG_DONTWAIT) == sizeof answer &&
      answer.header.nlmsg_type == SOCK_DIAG_BY_FAMILY;
  // With no such connection, the kernel answers for a socket that listens on the peer's port.
  if (!answered || answer.socket.id.idiag_dport != own.port) return std::nullopt;
  return OwnerIfOpen(answer.socket.idiag_uid, answer.socket.idiag_inode);
}

std::string AsInProc(const SocketEnd& end) {
  std::string text;
  for (size_t i = 0; i < (end.family == AF_INET ? 1 : end.address.size()); ++i) {
    text += fmt::format("{:08X}", end.address[i]);
  }
  return fmt::format("{}:{:04X}", text, ntohs(end.port));
}

// Slower, since it lists every socket; but sandboxes such as gVisor have only this.
std::optional<uid_t> SearchProcNet(const SocketEnd& peer, const SocketEnd& own) {
  enum Field { kLocal = 1, kRemote = 2, kUser = 7, kInode = 9 };
  const std::string local = AsInProc(peer);
  const std::string remote = AsInProc(own);
  std::ifstream table(peer.family == AF_INET ? "/proc/net/tcp" : "/proc/net/tcp6");
  for (std::string line; std::getline(table, line);) {
    const std::vector<std::string_view> fields = Split(line, " ");
    if (fields.size() <= kInode || fields[kLocal] != local || fields[kRemote] != remote) continue;
    return OwnerIfOpen(NumberIn<uid_t>(fields[kUser]),
                       NumberIn<uint64_t>(fields[kInode]).value_or(0));
  }
  return std::nullopt;
}

}  // namespace

std::optional<uid_t> OwnerOfPeer(int fd) {
  const SocketEnd peer = EndOf(fd, getpeername);
  const SocketEnd own = EndOf(fd, getsockname);
  if (peer.family == AF_UNSPEC || own.family == AF_UNSPEC) return std::nullopt;
  const std::optional<uid_t> owner = AskSockDiag(peer, own);
  return owner ? owner : SearchProcNet(peer, own);
}

}  // namespace fleetprof

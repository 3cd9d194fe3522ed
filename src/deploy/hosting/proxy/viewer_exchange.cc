#include "deploy/hosting/proxy/viewer_exchange.h"

#include <fmt/core.h>
#include <netdb.h>
#include <sys/socket.h>

#include <cerrno>
#include <memory>

#include "base/text.h"
#include "store/json_node.h"

namespace fleetprof::hosting {
namespace {

constexpr timeval kLongestSend = {.tv_sec = 30};
// The first look at a large session takes a while.
constexpr timeval kLongestSilence = {.tv_sec = 600};

absl::StatusOr<UniqueFd> Connect(const Address& viewer) {
  const addrinfo wanted{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int error =
          getaddrinfo(viewer.host.c_str(), std::to_string(viewer.port).c_str(), &wanted, &found)) {
    return absl::UnavailableError(
        fmt::format("cannot find the viewer at {}: {}", viewer.host, gai_strerror(error)));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses(found, freeaddrinfo);
  int error = 0;
  for (; found != nullptr; found = found->ai_next) {
    UniqueFd connection(socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
    setsockopt(connection.get(), SOL_SOCKET, SO_SNDTIMEO, &kLongestSend, sizeof(timeval));
    setsockopt(connection.get(), SOL_SOCKET, SO_RCVTIMEO, &kLongestSilence, sizeof(timeval));
    if (connect(connection.get(), found->ai_addr, found->ai_addrlen) == 0) return connection;
    error = errno;
  }
  return ErrnoError("cannot reach the viewer at " + viewer.ToString(), error);
}

}  // namespace

absl::StatusOr<std::string> AddressedTo(const ViewerBehindProxy& viewer,
                                        std::string_view public_host, std::string_view request) {
  const size_t head_size = request.find("\r\n\r\n");
  const std::vector<std::string_view> lines = Split(request.substr(0, head_size), "\r\n");
  if (head_size == std::string_view::npos || lines.empty()) {
    return absl::InvalidArgumentError("the proxy passed on a malformed request");
  }
  const std::string name_of_viewer = viewer.address.ToString();
  std::string out =
      fmt::format("{}\r\nHost: {}\r\nConnection: close\r\n", lines.front(), name_of_viewer);
  if (!viewer.token.empty()) out += fmt::format("Authorization: Bearer {}\r\n", viewer.token);
  const std::string own_origin = "https://" + ToLower(public_host);
  for (const std::string_view line : std::span(lines).subspan(1)) {
    const size_t colon = line.find(':');
    const std::string name = ToLower(line.substr(0, colon));
    if (name == "origin" && ToLower(Trim(line.substr(colon + 1))) == own_origin) {
      out += fmt::format("Origin: http://{}\r\n", name_of_viewer);
    } else if (name != "host" && name != "connection" && name != "authorization" &&
               name != "cookie") {
      out += fmt::format("{}\r\n", line);
    }
  }
  return out.append(request.substr(head_size + 2));
}

absl::StatusOr<ViewerReply> ViewerReply::To(std::string_view request, const Address& viewer) {
  FP_ASSIGN_OR_RETURN(UniqueFd connection, Connect(viewer));
  while (!request.empty()) {
    const ssize_t sent = send(connection.get(), request.data(), request.size(), MSG_NOSIGNAL);
    // A viewer that stops reading has a refusal to tell, or else Read finds the failure.
    if (sent < 0 && errno != EINTR) break;
    if (sent > 0) request.remove_prefix(sent);
  }
  return ViewerReply(std::move(connection));
}

absl::StatusOr<size_t> ViewerReply::Read(std::span<char> out) const {
  const ssize_t size = TEMP_FAILURE_RETRY(recv(connection_.get(), out.data(), out.size(), 0));
  if (size >= 0) return size;
  return ErrnoError("the viewer did not answer", errno == EAGAIN ? ETIMEDOUT : errno);
}

std::string BadGateway(const absl::Status& cause) {
  const std::string body =
      fmt::format(R"({{"error":{{"message":{}}}}})", JsonQuote(MessageOf(cause)));
  return fmt::format(
      "HTTP/1.1 502 Bad Gateway\r\nContent-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
      body.size(), body);
}

}  // namespace fleetprof::hosting

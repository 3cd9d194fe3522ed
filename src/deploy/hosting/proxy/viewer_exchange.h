// Hands a visitor's request to the viewer. Requests and replies are HTTP/1.1 as it is on the wire,
// which is also how the proxy carries them.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/status.h"
#include "base/unique_fd.h"
#include "capture/client/address.h"

namespace fleetprof::hosting {

struct ViewerBehindProxy {
  Address address;
  std::string token;  // Empty if it asks for none.
};

// `request` as the viewer must get it: under the viewer's own name, with its token in place of the
// visitor's credentials, and as the last of its connection. An Origin of `public_host` becomes the
// viewer's too; any other stays, for the viewer to refuse.
absl::StatusOr<std::string> AddressedTo(const ViewerBehindProxy& viewer,
                                        std::string_view public_host, std::string_view request);

class ViewerReply {
 public:
  // Connects, and sends the request.
  static absl::StatusOr<ViewerReply> To(std::string_view request, const Address& viewer);

  // Waits for the next bytes, and returns how many. 0 at the end.
  absl::StatusOr<size_t> Read(std::span<char> out) const;

 private:
  explicit ViewerReply(UniqueFd connection) : connection_(std::move(connection)) {}

  UniqueFd connection_;
};

// The reply that a visitor gets where the viewer gave none.
std::string BadGateway(const absl::Status& cause);

}  // namespace fleetprof::hosting

// The three requests that an agent makes of an inverting proxy.
#pragma once

#include <chrono>
#include <map>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "deploy/hosting/proxy/identity.h"
#include "deploy/hosting/proxy/registration.h"

namespace fleetprof::hosting {

// Thread-safe. No error holds a token.
class ProxyClient {
 public:
  explicit ProxyClient(ProxyRegistration registration) : registration_(std::move(registration)) {}

  // The ids of requests that wait for a reply. The proxy holds this call until there is one, or
  // for half a minute. An id may be given more than once.
  absl::StatusOr<std::vector<std::string>> Pending();

  absl::StatusOr<std::string> RequestOf(const std::string& id);

  absl::Status Reply(const std::string& id, std::string_view reply);
  // For a reply too large to hold. It cannot be repeated.
  absl::Status StreamReply(const std::string& id, BodySource reply);

 private:
  HttpRequest RequestFor(std::string_view path, const std::string& id) const;
  absl::StatusOr<std::string> Send(const HttpRequest& request);
  absl::StatusOr<VmIdentity> Authorise(HttpRequest& request);
  void KeepCookies(const HttpResponse& response);

  const ProxyRegistration registration_;

  std::mutex mutex_;
  absl::StatusOr<VmIdentity> identity_;
  std::chrono::steady_clock::time_point renew_identity_at_;
  // Google's own agent returns the proxy's cookies, which may keep it with one server.
  std::map<std::string, std::string> cookies_;
};

}  // namespace fleetprof::hosting

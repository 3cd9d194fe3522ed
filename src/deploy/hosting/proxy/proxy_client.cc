#include "deploy/hosting/proxy/proxy_client.h"

#include <fmt/format.h>

#include "base/text.h"
#include "store/gcs/oauth.h"
#include "store/json_node.h"

namespace fleetprof::hosting {
namespace {

// The metadata server keeps its tokens fresh, so it is simply asked often.
constexpr std::chrono::seconds kIdentityLifetime{10};

}  // namespace

absl::StatusOr<std::vector<std::string>> ProxyClient::Pending() {
  FP_ASSIGN_OR_RETURN(const std::string body, Send(RequestFor("pending", "")));
  const JsonNode list = JsonNode::Parse(body);
  // With none, the proxy sends "null" or nothing.
  if (!list.IsArray() && !Trim(body).empty() && Trim(body) != "null") {
    return absl::UnknownError("the proxy's reply is not a list of requests");
  }
  std::vector<std::string> ids;
  for (const JsonNode& id : list.Items()) ids.push_back(id.Text());
  return ids;
}

absl::StatusOr<std::string> ProxyClient::RequestOf(const std::string& id) {
  return Send(RequestFor("request", id));
}

absl::Status ProxyClient::Reply(const std::string& id, std::string_view reply) {
  HttpRequest request = RequestFor("response", id);
  request.body = reply;
  return Send(request).status();
}

absl::Status ProxyClient::StreamReply(const std::string& id, BodySource reply) {
  HttpRequest request = RequestFor("response", id);
  request.source = std::move(reply);
  return Send(request).status();
}

HttpRequest ProxyClient::RequestFor(std::string_view path, const std::string& id) const {
  HttpRequest request{.url = fmt::format("{}agent/{}", registration_.proxy, path),
                      .headers = {{"X-Inverting-Proxy-Backend-ID", registration_.backend_id}},
                      .longest_silence = std::chrono::seconds(60)};
  if (!id.empty()) request.headers.emplace_back("X-Inverting-Proxy-Request-ID", id);
  if (path == "response") {
    request.method = "POST";
    request.headers.emplace_back("Content-Type", "text/plain");
  }
  return request;
}

absl::StatusOr<std::string> ProxyClient::Send(const HttpRequest& request) {
  std::vector<std::string> secrets;
  const auto attempt = [&]() -> absl::StatusOr<HttpResponse> {
    HttpRequest authorised = request;
    FP_ASSIGN_OR_RETURN(const VmIdentity identity, Authorise(authorised));
    secrets = identity.Secrets();
    return SendOnce(authorised);
  };
  FP_ASSIGN_OR_RETURN(HttpResponse response, request.source ? attempt() : WithRetries(attempt));
  KeepCookies(response);
  if (response.ok()) return std::move(response.body);
  return absl::UnknownError("the proxy answers " + gcs::DescribeRefusal(response, secrets));
}

absl::StatusOr<VmIdentity> ProxyClient::Authorise(HttpRequest& request) {
  const std::lock_guard lock(mutex_);
  if (const auto now = std::chrono::steady_clock::now();
      !identity_.ok() || now >= renew_identity_at_) {
    identity_ = IdentityOfThisVm(registration_.proxy);
    renew_identity_at_ = now + kIdentityLifetime;
  }
  if (identity_.ok()) identity_->AddTo(request);
  std::vector<std::string_view> cookies;
  for (const auto& [name, cookie] : cookies_) cookies.emplace_back(cookie);
  if (!cookies.empty()) {
    request.headers.emplace_back("Cookie", fmt::format("{}", fmt::join(cookies, "; ")));
  }
  return identity_;
}

void ProxyClient::KeepCookies(const HttpResponse& response) {
  const std::string joined = response.Header("set-cookie");
  const std::lock_guard lock(mutex_);
  for (const std::string_view piece : Split(joined, ",")) {
    // The comma of an expiry date makes a piece too, which starts with no name=value.
    const std::string_view cookie = piece.substr(0, piece.find(';'));
    if (const size_t equals = cookie.find('='); equals != std::string_view::npos) {
      cookies_[std::string(cookie.substr(0, equals))] = cookie;
    }
  }
}

}  // namespace fleetprof::hosting

// What the ways to an access token have in common. Errors hold no secret. They are UNAVAILABLE if
// a server did not answer; any other code means that the credentials do not work.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "store/http_client.h"
#include "store/json_node.h"

namespace fleetprof::gcs {

using Parameters = std::vector<std::pair<std::string, std::string>>;

inline constexpr std::string_view kStorageScope =
    "https://www.googleapis.com/auth/devstorage.read_write";
inline constexpr std::string_view kCloudPlatformScope =
    "https://www.googleapis.com/auth/cloud-platform";

struct Token {
  std::string secret;  // Empty for anonymous access.
  std::chrono::seconds lifetime{0};
  std::string identity;
  std::string quota_project;
};

// Whether it can stand in an Authorization header.
bool IsWellFormedToken(std::string_view secret);

// The explanation in an error reply, on one short line and with `secrets` blanked out, since some
// servers repeat what they were sent. A body in no known format is not quoted.
std::string DescribeRefusal(const HttpResponse& response, const std::vector<std::string>& secrets);

// Sends it with retries, and returns the body of a successful reply. `server` names it in errors.
absl::StatusOr<std::string> AskServer(std::string_view server, const HttpRequest& request,
                                      const std::vector<std::string>& secrets);

// Reads a reply with `access_token` and `expires_in`.
absl::StatusOr<Token> ParseTokenReply(std::string_view server, std::string_view body);

struct TokenRequest {
  std::string url;
  Parameters form;
  // If there is an id, they are sent as HTTP Basic authentication.
  std::string client_id;
  std::string client_secret;
};
absl::StatusOr<Token> RequestToken(const TokenRequest& request);

struct Impersonation {
  std::string url;  // Of the service account's generateAccessToken method.
  std::string_view scope;
  std::vector<std::string> delegates;
  int64_t lifetime_seconds = 3600;
};
// Trades `source`, which needs kCloudPlatformScope, for a service account's token.
absl::StatusOr<Token> Impersonate(const Token& source, const Impersonation& impersonation);

// The service account that an impersonation URL names.
std::string ImpersonatedAccount(std::string_view url);

// The member `name` of a credential file's `object`, which must be text that is not empty.
absl::StatusOr<std::string> RequiredText(const JsonNode& object, const std::string& name);

// The content of a small file, which may be a pipe. Errors give the cause, but not the path.
absl::StatusOr<std::string> ReadSecretFile(const std::string& path);

}  // namespace fleetprof::gcs

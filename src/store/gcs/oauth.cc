#include "store/gcs/oauth.h"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "base/typed_input.h"
#include "store/digests.h"

namespace fleetprof::gcs {
namespace {

constexpr int64_t kUsualLifetimeSeconds = 3600;

absl::StatusOr<Token> MakeToken(std::string_view server, std::string secret, int64_t seconds) {
  if (!IsWellFormedToken(secret)) {
    return absl::UnauthenticatedError(fmt::format("the reply of {} holds no token", server));
  }
  constexpr int64_t kLongestSeconds = 24 * kUsualLifetimeSeconds;
  return Token{std::move(secret),
               std::chrono::seconds(std::clamp<int64_t>(seconds, 0, kLongestSeconds))};
}

}  // namespace

bool IsWellFormedToken(std::string_view secret) {
  return !secret.empty() && std::ranges::all_of(secret, [](char c) { return c > ' ' && c <= '~'; });
}

std::string DescribeRefusal(const HttpResponse& response, const std::vector<std::string>& secrets) {
  constexpr size_t kLongest = 500;
  const JsonNode body = JsonNode::Parse(response.body);
  // Google's APIs write an object under "error"; OAuth servers write a code and a description.
  std::string words = body["error"]["message"].Text(body["error"].Text());
  if (const std::string more = body["error_description"].Text(); !more.empty()) {
    words += ": " + more;
  }
  for (const std::string& secret : secrets) {
    if (secret.empty()) continue;
    words = absl::StrReplaceAll(words, {{secret, "[hidden]"}, {PercentEncode(secret), "[hidden]"}});
  }
  words = fmt::format("{}", fmt::join(Split(words, " \t\r\n"), " ")).substr(0, kLongest);
  if (words.ends_with('.')) words.pop_back();
  return fmt::format("HTTP {}{}{}", response.status, words.empty() ? "" : ", ", ToPrintable(words));
}

absl::StatusOr<std::string> AskServer(std::string_view server, const HttpRequest& request,
                                      const std::vector<std::string>& secrets) {
  absl::StatusOr<HttpResponse> result = WithRetries([&] { return SendOnce(request); });
  if (!result.ok()) return WithContext(server, result.status());
  if (result->ok()) return std::move(result->body);
  return absl::Status(
      IsTransient(result) ? absl::StatusCode::kUnavailable : absl::StatusCode::kUnauthenticated,
      fmt::format("{} answers {}", server, DescribeRefusal(*result, secrets)));
}

absl::StatusOr<Token> ParseTokenReply(std::string_view server, std::string_view body) {
  const JsonNode reply = JsonNode::Parse(body);
  return MakeToken(server, reply["access_token"].Text(),
                   reply["expires_in"].Count().value_or(kUsualLifetimeSeconds));
}

absl::StatusOr<Token> RequestToken(const TokenRequest& request) {
  constexpr std::string_view kServer = "the token server";
  const std::string form = EncodeParameters(request.form);
  HttpRequest post{.method = "POST",
                   .url = request.url,
                   .headers = {{"Content-Type", "application/x-www-form-urlencoded"}},
                   .body = form};
  std::vector<std::string> secrets;
  for (const auto& [name, value] : request.form) {
    if (name == "assertion" || name.ends_with("_token") || name.ends_with("_secret")) {
      secrets.push_back(value);
    }
  }
  if (!request.client_id.empty()) {
    const std::string basic = ToBase64(request.client_id + ":" + request.client_secret);
    post.headers.emplace_back("Authorization", "Basic " + basic);
    secrets.insert(secrets.end(), {basic, request.client_secret});
  }
  FP_ASSIGN_OR_RETURN(const std::string body, AskServer(kServer, post, secrets));
  return ParseTokenReply(kServer, body);
}

absl::StatusOr<Token> Impersonate(const Token& source, const Impersonation& impersonation) {
  const std::string account = ImpersonatedAccount(impersonation.url);
  const std::string server = "the server that impersonates " + account;
  std::vector<std::string> delegates;
  for (const std::string& name : impersonation.delegates) delegates.push_back(JsonQuote(name));
  const std::string json =
      fmt::format(R"({{"delegates":[{}],"scope":["{}"],"lifetime":"{}s"}})",
                  fmt::join(delegates, ","), impersonation.scope, impersonation.lifetime_seconds);
  HttpRequest post{.method = "POST",
                   .url = impersonation.url,
                   .headers = {{"Content-Type", "application/json"},
                               {"Authorization", "Bearer " + source.secret}},
                   .body = json};
  if (!source.quota_project.empty()) {
    post.headers.emplace_back("x-goog-user-project", source.quota_project);
  }
  FP_ASSIGN_OR_RETURN(const std::string body, AskServer(server, post, {source.secret}));

  constexpr int64_t kNsPerSecond = 1'000'000'000;
  const JsonNode reply = JsonNode::Parse(body);
  const std::optional<int64_t> expiry = reply["expireTime"].UnixNs();
  const int64_t seconds =
      expiry ? *expiry / kNsPerSecond - UnixNowNs() / kNsPerSecond : impersonation.lifetime_seconds;
  FP_ASSIGN_OR_RETURN(Token token, MakeToken(server, reply["accessToken"].Text(), seconds));
  token.identity = fmt::format("{}, impersonated by {}", account, source.identity);
  return token;
}

std::string ImpersonatedAccount(std::string_view url) {
  url = url.substr(0, url.find('?'));
  url.remove_prefix(url.rfind('/') + 1);
  return std::string(url.substr(0, url.find(':')));
}

absl::StatusOr<std::string> RequiredText(const JsonNode& object, const std::string& name) {
  std::string text = object[name].Text();
  if (text.empty()) return absl::InvalidArgumentError(fmt::format("\"{}\" is missing", name));
  return text;
}

absl::StatusOr<std::string> ReadSecretFile(const std::string& path) {
  constexpr size_t kLargest = 1'000'000;
  return ReadTextFile(path, "it", kLargest);
}

}  // namespace fleetprof::gcs

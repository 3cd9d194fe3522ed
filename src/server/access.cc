#include "server/access.h"

#include <fmt/core.h>
#include <openssl/crypto.h>

#include <algorithm>

#include "base/text.h"
#include "server/http/static_files.h"
#include "server/ip_range.h"
#include "store/digests.h"

namespace fleetprof {
namespace {

constexpr size_t kShortestToken = 16;
constexpr int kCookieSeconds = 30 * 24 * 3600;

constexpr std::string_view kSignInPage = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>fleetprof</title>
<link rel="icon" href="favicon.svg" type="image/svg+xml">
<link rel="stylesheet" href="app.css">
{}
<main class="empty">
<h1>{}</h1>
<p>Whoever started this viewer chose the token. This browser will remember it for 30 days.</p>
<form class="sign-in">
<input name="token" type="password" aria-label="Token" placeholder="Token" required autofocus>
<button class="primary">Open the viewer</button>
</form>
</main>
)";

// "name=value". Cookies know no ports, so each token has a name of its own.
std::string CookieFor(const std::string& token) {
  return fmt::format("fleetprof_{}={}", ToHex(Sha256("name " + token)).substr(0, 8),
                     ToHex(Sha256("value " + token)));
}

bool CarriesToken(const Request& request, const std::string& token) {
  constexpr std::string_view kBearer = "bearer ";
  const std::string_view authorization = request.Header("authorization");
  if (StartsWithIgnoringCase(authorization, kBearer) &&
      MatchesSecret(Trim(authorization.substr(kBearer.size())), token)) {
    return true;
  }
  const std::string wanted = CookieFor(token);
  return std::ranges::any_of(Split(request.Header("cookie"), "; "), [&](std::string_view cookie) {
    return MatchesSecret(cookie, wanted);
  });
}

// The cookie names no path, so it holds for the folder of the browser's URL, whatever the prefix.
// Likewise "?" is that URL without its query, and the browser keeps the fragment.
Response SignIn(const Request& request, const std::string& token) {
  const bool secure = request.Header("x-forwarded-proto").starts_with("https");
  return {.status = 303,
          .content_type = "text/plain",
          .headers = {{"Location", "?"},
                      {"Set-Cookie",
                       fmt::format("{}; Max-Age={}; HttpOnly; SameSite=Lax{}", CookieFor(token),
                                   kCookieSeconds, secure ? "; Secure" : "")}}};
}

std::string WithPlusSigns(std::string_view text) {
  std::string signs(text);
  std::ranges::replace(signs, ' ', '+');
  return signs;
}

std::optional<Response> AskForToken(const Request& request, const std::string& token) {
  const bool is_page = IsPagePath(request.Path());
  const absl::StatusOr<std::string> offered = Query(request.QueryText()).Text("token");
  if (is_page && offered.ok()) {
    // A token has no spaces: these were copied along with it, or are plus signs pasted into a link.
    const bool fits_trimmed = MatchesSecret(WithPlusSigns(Trim(*offered)), token);
    if (fits_trimmed || MatchesSecret(WithPlusSigns(*offered), token) ||
        CarriesToken(request, token)) {
      return SignIn(request, token);
    }
  }
  const bool sign_in_needs_it = request.Path() == "/app.css" || request.Path() == "/favicon.svg";
  if (sign_in_needs_it || CarriesToken(request, token)) return std::nullopt;

  Response refusal = ErrorResponse(
      401, "this viewer needs its token: reload the page, or send Authorization: Bearer TOKEN");
  if (is_page) {
    refusal.content_type = "text/html; charset=utf-8";
    refusal.body =
        fmt::format(kSignInPage, StartUpScript(),
                    offered.ok() ? "That is not the token" : "This viewer needs a token");
  }
  refusal.headers["WWW-Authenticate"] = "Bearer";
  return refusal;
}

bool IsPublicHost(const AccessRules& rules, std::string_view host) {
  return std::ranges::count(rules.public_hosts, HostNameIn(host)) > 0;
}

bool IsLoopbackHost(std::string_view host) {
  std::string name = HostNameIn(host);
  if (name.starts_with('[') && name.ends_with(']')) name = name.substr(1, name.size() - 2);
  const std::optional<IpAddress> address = IpAddress::Parse(name);
  return name == "localhost" || (address && address->IsLoopback());
}

// A web page can point a name of its own at this machine, and would then read the profiles.
bool IsOwnHost(const AccessRules& rules, std::string_view host) {
  if (!rules.on_loopback && rules.public_hosts.empty()) return true;
  return IsLoopbackHost(host) || IsPublicHost(rules, host);
}

bool IsTrusted(const AccessRules& rules, const Request& request) {
  return rules.trust_loopback && request.from_this_machine &&
         IsLoopbackHost(request.Header("host"));
}

// Root can read the profiles anyway, and is who forwards a port into a pod or into WSL.
bool IsAnotherUser(const AccessRules& rules, const Request& request) {
  return rules.only_user && request.local_user != rules.only_user && request.local_user != 0U;
}

// Browsers send Sec-Fetch-Site to HTTPS and loopback, and Origin everywhere. Scripts send neither.
bool IsSameOrigin(const AccessRules& rules, const Request& request, Effect effect) {
  const std::string_view site = request.Header("sec-fetch-site");
  if (!site.empty()) return site == "same-origin";
  // A proxy may have rewritten Host, so that Origin fits nothing that is known here.
  if (effect == Effect::kOnlyAsks && request.HasJsonBody()) return true;
  const std::string origin = ToLower(request.Header("origin"));
  return origin.empty() || origin.ends_with("://" + ToLower(request.Header("host"))) ||
         IsPublicHost(rules, origin);
}

}  // namespace

// Digests have one length, so the time taken tells nothing of the secret's.
bool MatchesSecret(std::string_view given, std::string_view secret) {
  const std::string a = Sha256(given);
  const std::string b = Sha256(secret);
  return CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

absl::Status CheckToken(std::string_view token) {
  const bool visible = std::ranges::all_of(token, [](char c) { return c > ' ' && c <= '~'; });
  if (visible && token.size() >= kShortestToken) return absl::OkStatus();
  return absl::InvalidArgumentError(fmt::format(
      "a token is {} or more ASCII characters, without spaces. `openssl rand -hex 16` makes one",
      kShortestToken));
}

std::string HostNameIn(std::string_view text) {
  if (const size_t scheme = text.find("://"); scheme != std::string_view::npos) {
    text.remove_prefix(scheme + 3);
  }
  text = text.substr(0, text.find('/'));
  return ToLower(text.ends_with(']') ? text : text.substr(0, text.rfind(':')));
}

std::optional<Response> Intercept(const AccessRules& rules, const Request& request, Effect effect) {
  if (!IsOwnHost(rules, request.Header("host"))) {
    return ErrorResponse(403,
                         "this viewer is not known by that name: open it as localhost, or "
                         "start it with --public-host NAME");
  }
  if (request.method != "GET" && request.method != "HEAD" &&
      !IsSameOrigin(rules, request, effect)) {
    return ErrorResponse(403,
                         "this request comes from another site's page. If a proxy is in "
                         "between, start the viewer with --public-host NAME");
  }
  if (IsTrusted(rules, request)) return std::nullopt;
  if (IsAnotherUser(rules, request)) {
    return ErrorResponse(403,
                         "this viewer is open only to the user who started it. To let others in, "
                         "start it with a token (--token-file FILE), or with --proxy-auth behind a "
                         "proxy that authenticates");
  }
  return rules.token.empty() ? std::nullopt : AskForToken(request, rules.token);
}

}  // namespace fleetprof

// Who may use the viewer. docs/hosting.md gives the rules.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "server/http/http.h"

namespace fleetprof {

struct AccessRules {
  bool on_loopback = true;
  std::string token;            // Empty for none.
  bool trust_loopback = false;  // This machine needs no token.
  // If set, there is no token, and only this local user and root are let in.
  std::optional<uid_t> only_user;
  std::vector<std::string> public_hosts;  // As HostNameIn gives them.
};

// Equality, in a time that tells nothing of the secret.
bool MatchesSecret(std::string_view given, std::string_view secret);

// INVALID_ARGUMENT if it is easy to guess, or does not fit in a header. No message quotes it.
absl::Status CheckToken(std::string_view token);

// "host" or "[ipv6]" in lower case, from a Host header or a URL.
std::string HostNameIn(std::string_view text);

// Whether a request, other than a GET or HEAD, can change anything that a user would notice.
enum class Effect { kMayChange, kOnlyAsks };

// The reply that `request` gets instead of its answer: a refusal, or for a link with the token, a
// cookie and a redirection. Never blocks.
std::optional<Response> Intercept(const AccessRules& rules, const Request& request,
                                  Effect effect = Effect::kMayChange);

}  // namespace fleetprof

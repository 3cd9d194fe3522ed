#include "cli/hosting_flags.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>

#include "base/text.h"
#include "base/typed_input.h"
#include "deploy/hosting/pod.h"

namespace fleetprof::cli {
namespace {

// Tells a value that is empty, as an unset variable gives, from a flag that is absent.
FlagParser Given(std::optional<std::string>* out) {
  return [out](const std::string& text) {
    *out = text;
    return absl::OkStatus();
  };
}

std::vector<std::string> WordsOf(const std::vector<std::string>& lists) {
  std::vector<std::string> words;
  for (const std::string& list : lists) {
    for (const std::string_view word : Split(list, ", ")) words.emplace_back(word);
  }
  return words;
}

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  constexpr size_t kLargest = 10'000;
  FP_ASSIGN_OR_RETURN(const std::string text, ReadTextFile(path, path, kLargest));
  return std::string(Trim(text));
}

}  // namespace

absl::StatusOr<std::string> TokenFromEnvironment() {
  const std::string name(hosting::kTokenVariable);
  const char* token = std::getenv(name.c_str());
  if (token == nullptr) return "";
  if (*token == '\0') {
    return absl::InvalidArgumentError(
        name + " is set but empty, as when a secret failed to load. Give it a token, or unset it");
  }
  FP_RETURN_IF_ERROR(WithContext(name, CheckToken(Trim(token))));
  return std::string(Trim(token));
}

std::vector<Flag> HostingFlags::Flags() {
  return {
      {"--host,--bind", "ADDRESS",
       "Listen here (default 127.0.0.1); beyond loopback needs a token or --proxy-auth", &address_},
      {"--token", "TOKEN", "Ask visitors for this secret (or set FLEETPROF_TOKEN)", Given(&token_)},
      {"--token-file", "FILE", "The same, from a file, where `ps` does not show it",
       Given(&token_file_)},
      {"--trust-loopback", "", "Let in every user of this machine, with no token",
       &trust_loopback_},
      {"--proxy-auth", "", "A proxy authenticates, and nothing else can reach the port",
       &proxy_authenticates_},
      {"--public-host", "NAME...", "The names that browsers use for a proxy in front",
       &public_hosts_},
      {"--allow-capture", "RANGE...",
       "What the page may capture: CIDR, private (default if hosted), loopback, any",
       &allow_capture_},
      {"--hide-capture", "", "No capture page or routes: the viewer only reads", &hide_capture_},
      {"--embed", "", "For a frame in another page: use a secret path, and stop when stdin ends",
       &embed_},
  };
}

absl::StatusOr<std::string> HostingFlags::Token() const {
  if (token_ && token_file_) {
    return absl::InvalidArgumentError("give --token or --token-file, not both");
  }
  if (!token_ && !token_file_) return TokenFromEnvironment();
  FP_ASSIGN_OR_RETURN(std::string token,
                      token_ ? std::string(Trim(*token_)) : ReadToken(*token_file_));
  FP_RETURN_IF_ERROR(CheckToken(token));
  return token;
}

absl::StatusOr<Hosting> HostingFlags::Resolve() const {
  const auto address = IpAddress::Parse(address_ == "localhost" ? "127.0.0.1" : address_);
  if (!address) {
    return absl::InvalidArgumentError(fmt::format(
        "--host: '{}' is not an IP address. 0.0.0.0 or :: stands for all of this machine's",
        address_));
  }
  Hosting hosting{.address = *address, .access = {.on_loopback = address->IsLoopback()}};
  AccessRules& access = hosting.access;
  access.trust_loopback = trust_loopback_;
  hosting.is_embedded = embed_;
  if (embed_ && (!access.on_loopback || token_ || token_file_ || trust_loopback_ ||
                 proxy_authenticates_ || !public_hosts_.empty())) {
    return absl::InvalidArgumentError(
        "--embed lets in only you, on loopback, so it takes no token and no flag that shares the "
        "viewer");
  }
  FP_ASSIGN_OR_RETURN(access.token, embed_ ? "" : Token());
  if (!access.on_loopback && access.token.empty() && !proxy_authenticates_) {
    return absl::InvalidArgumentError(fmt::format(
        "on {}, anyone who reaches the port could read the profiles. Give --token-file FILE or set "
        "FLEETPROF_TOKEN, or add --proxy-auth if a proxy authenticates all who can reach it",
        address_));
  }
  if (access.token.empty() && !proxy_authenticates_) access.only_user = geteuid();
  for (const std::string& name : WordsOf(public_hosts_)) {
    access.public_hosts.push_back(HostNameIn(name));
  }

  const bool hosted = !access.on_loopback || proxy_authenticates_ || !public_hosts_.empty();
  const absl::StatusOr<CapturePolicy> policy = CapturePolicy::Parse(
      allow_capture_.empty() ? WordsOf({hosted ? "private" : "any"}) : WordsOf(allow_capture_));
  if (!policy.ok()) return WithContext("--allow-capture", policy.status());
  if (!hide_capture_) hosting.capture = *policy;
  return hosting;
}

}  // namespace fleetprof::cli

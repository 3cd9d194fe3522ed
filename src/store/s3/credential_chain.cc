#include "store/s3/credential_chain.h"

#include <fmt/core.h>

#include <set>

#include "base/environment.h"
#include "base/text.h"
#include "store/s3/config.h"
#include "store/s3/local_credentials.h"
#include "store/s3/sts.h"

namespace fleetprof::s3 {
namespace {

// Anonymous if neither half of the key is there. Blanks are trimmed, since a Kubernetes secret
// made with `echo` ends in a line break.
absl::StatusOr<Credentials> FixedKey(const std::optional<std::string>& key_id,
                                     const std::optional<std::string>& secret,
                                     const std::optional<std::string>& token, std::string origin) {
  const auto trimmed = [](const auto& text) { return std::string(Trim(text.value_or(""))); };
  Credentials credentials{.key_id = trimmed(key_id),
                          .secret = trimmed(secret),
                          .session_token = trimmed(token),
                          .origin = std::move(origin)};
  if (credentials.key_id.empty() == credentials.secret.empty()) return credentials;
  return absl::InvalidArgumentError(
      fmt::format("{} has only one of AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY. Set both",
                  credentials.origin));
}

absl::StatusOr<Credentials> EnvironmentKey() {
  return FixedKey(GetEnvironment("AWS_ACCESS_KEY_ID"), GetEnvironment("AWS_SECRET_ACCESS_KEY"),
                  GetEnvironment("AWS_SESSION_TOKEN"), "the environment");
}

std::string NameOf(const Profile& profile) { return fmt::format("profile '{}'", profile.name); }

absl::StatusOr<Credentials> ProfileKey(const Profile& profile) {
  return FixedKey(profile.Get("aws_access_key_id"), profile.Get("aws_secret_access_key"),
                  profile.Get("aws_session_token"), NameOf(profile));
}

absl::Status NeedsCommandLine(const Profile& profile, std::string_view need) {
  return absl::UnimplementedError(fmt::format(
      "{} needs {}, which only the AWS command line can do. Sign in with that, then run: eval "
      "\"$(aws configure export-credentials --profile {} --format env)\"",
      NameOf(profile), need, ShellQuote(profile.name)));
}

// Follows a profile through the profiles that it takes its credentials from.
class ProfileWalk {
 public:
  explicit ProfileWalk(const Config& config) : config_(config) {}

  // Anonymous if the profile says nothing of credentials.
  absl::StatusOr<Credentials> Resolve(const Profile& profile) {
    if (!visited_.insert(profile.name).second) {
      return absl::InvalidArgumentError(
          fmt::format("the source_profile of {} leads back to it", NameOf(profile)));
    }
    if (profile.Get("role_arn")) return Role(profile);
    if (profile.Get("sso_account_id") || profile.Get("sso_role_name")) {
      return NeedsCommandLine(profile, "a single sign-on (`aws sso login`)");
    }
    FP_ASSIGN_OR_RETURN(Credentials key, ProfileKey(profile));
    if (!key.anonymous()) return key;
    if (profile.Get("login_session")) return NeedsCommandLine(profile, "`aws login`");
    if (profile.Get("credential_process")) return ProcessCredentials(profile);
    return key;
  }

 private:
  absl::StatusOr<Credentials> Role(const Profile& profile) {
    if (const auto token_file = profile.Get("web_identity_token_file")) {
      return AssumeRoleWithWebIdentity(config_, profile, *token_file, NameOf(profile));
    }
    if (profile.Get("mfa_serial")) return NeedsCommandLine(profile, "a prompt for an MFA code");
    FP_ASSIGN_OR_RETURN(const Credentials caller, Caller(profile));
    if (caller.anonymous()) {
      return absl::InvalidArgumentError(
          fmt::format("{} has a role_arn, but no source_profile or credential_source with "
                      "credentials to assume it with",
                      NameOf(profile)));
    }
    return AssumeRole(config_, profile, caller, NameOf(profile));
  }

  absl::StatusOr<Credentials> Caller(const Profile& role) {
    if (const auto name = role.Get("source_profile")) {
      FP_ASSIGN_OR_RETURN(const Profile source, config_.FindProfile(*name));
      // A source's own key comes before its role, which lets a profile be its own source.
      FP_ASSIGN_OR_RETURN(Credentials key, ProfileKey(source));
      if (!key.anonymous()) return key;
      return Resolve(source);
    }
    const std::string source = ToLower(role.Get("credential_source").value_or(""));
    // "Environment" cannot apply: a key there is used before any profile is looked at.
    if (source == "ecscontainer") return ContainerCredentials();
    if (source == "ec2instancemetadata") return InstanceCredentials(config_);
    return Credentials();
  }

  const Config& config_;
  std::set<std::string> visited_;
};

absl::StatusOr<Credentials> WebIdentity(const Config& config, const std::string& token_file) {
  const std::optional<std::string> arn = config.Setting("AWS_ROLE_ARN", "role_arn");
  if (!arn) {
    return absl::InvalidArgumentError(
        "AWS_WEB_IDENTITY_TOKEN_FILE is set, but AWS_ROLE_ARN is not. Set it to the role");
  }
  const std::string session =
      config.Setting("AWS_ROLE_SESSION_NAME", "role_session_name").value_or("");
  return AssumeRoleWithWebIdentity(
      config, {.settings = {{"role_arn", *arn}, {"role_session_name", session}}}, token_file,
      "AWS_WEB_IDENTITY_TOKEN_FILE");
}

}  // namespace

absl::StatusOr<Credentials> FindCredentials() {
  FP_ASSIGN_OR_RETURN(const Config config, Config::Load());
  const Profile& profile = config.profile();
  FP_ASSIGN_OR_RETURN(Credentials found, EnvironmentKey());
  if (!found.anonymous()) return found;

  const std::optional<std::string> token_file = GetEnvironment("AWS_WEB_IDENTITY_TOKEN_FILE");
  if (token_file && !profile.Get("source_profile") && !profile.Get("credential_source")) {
    return WebIdentity(config, *token_file);
  }
  FP_ASSIGN_OR_RETURN(found, ProfileWalk(config).Resolve(profile));
  if (!found.anonymous()) return found;
  if (HasContainerCredentials()) return ContainerCredentials();

  FP_ASSIGN_OR_RETURN(found, InstanceCredentials(config));
  if (found.anonymous()) {
    found.origin = fmt::format("there are no credentials in the environment or in {}, and {}",
                               NameOf(profile), found.origin);
  }
  return found;
}

}  // namespace fleetprof::s3

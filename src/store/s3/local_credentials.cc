#include "store/s3/local_credentials.h"

#include <fmt/core.h>

#include "base/environment.h"
#include "base/number.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "base/url.h"
#include "store/json_node.h"
#include "store/s3/address.h"
#include "store/s3/replies.h"

namespace fleetprof::s3 {
namespace {

constexpr const char* kRelativeUri = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
constexpr const char* kFullUri = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
constexpr std::chrono::seconds kConnectTimeout{1};
// Long enough for a sign-in through a browser.
constexpr std::chrono::minutes kProcessTimeout{2};

absl::StatusOr<Credentials> ParseCredentials(std::string_view text, const std::string& origin) {
  const JsonNode json = JsonNode::Parse(text);
  const auto field = [&](const char* name) { return json[name].Text(); };
  const std::string expiration = field("Expiration");
  const std::optional<absl::Time> expires =
      expiration.empty() ? absl::InfiniteFuture() : ParseTimestamp(expiration);
  if (field("AccessKeyId").empty() || field("SecretAccessKey").empty() || !expires) {
    return absl::UnknownError(
        origin +
        " did not give JSON with an AccessKeyId, a SecretAccessKey and a valid Expiration");
  }
  const std::string token = field(json["Token"].exists() ? "Token" : "SessionToken");
  return Credentials{field("AccessKeyId"), field("SecretAccessKey"), token, *expires, origin};
}

// The body of a good reply; NOT_FOUND for a 404.
absl::StatusOr<std::string> BodyOf(absl::StatusOr<HttpResponse> response, std::string_view server) {
  if (!response.ok()) return WithContext(server, response.status());
  if (response->ok()) return std::move(response->body);
  const std::string message = fmt::format("{} answered HTTP {}", server, response->status);
  return response->status == 404 ? absl::NotFoundError(message) : absl::UnknownError(message);
}

// Credentials travel in the clear only within this machine, as in AWS's own clients.
bool IsSafeForCredentials(std::string_view url) {
  const absl::StatusOr<Address> address = Address::Parse(url.substr(0, url.find('?')));
  if (!address.ok()) return false;
  if (address->scheme == "https" || NamesLoopback(address->host)) return true;
  std::string host = address->host;
  if (!host.ends_with(']')) host = host.substr(0, host.rfind(':'));
  return host == "169.254.170.2" || host == "169.254.170.23" || host == "[fd00:ec2::23]";
}

// Nitro instances say so in their firmware, and Xen instances in their hypervisor's id.
bool IsOnEc2() {
  const auto starts_with = [](const char* file, std::string_view prefix) {
    return StartsWithIgnoringCase(ReadSettingsFile(file).value_or(""), prefix);
  };
  return starts_with("/sys/class/dmi/id/sys_vendor", "Amazon EC2") ||
         starts_with("/sys/hypervisor/uuid", "ec2");
}

// How long the instance metadata service is waited for. It answers at once or, as from a container
// beyond the instance's hop limit, never.
struct MetadataLimits {
  std::chrono::seconds timeout;
  int attempts;
};

absl::StatusOr<MetadataLimits> MetadataLimitsOf(const Config& config) {
  const auto count = [&](const char* variable, const char* key) -> absl::StatusOr<int> {
    const int number = NumberIn<int>(config.Setting(variable, key).value_or("1")).value_or(0);
    if (number > 0) return number;
    return absl::InvalidArgumentError(
        fmt::format("{}, or the profile's {}, must be a whole number above 0", variable, key));
  };
  FP_ASSIGN_OR_RETURN(const int seconds,
                      count("AWS_METADATA_SERVICE_TIMEOUT", "metadata_service_timeout"));
  FP_ASSIGN_OR_RETURN(const int attempts,
                      count("AWS_METADATA_SERVICE_NUM_ATTEMPTS", "metadata_service_num_attempts"));
  return MetadataLimits{std::chrono::seconds(seconds), attempts};
}

absl::StatusOr<std::string> AskMetadata(HttpRequest request, MetadataLimits limits) {
  request.connect_timeout = request.timeout = request.longest_silence = limits.timeout;
  request.bypass_proxy = request.url.starts_with("http:");
  for (Backoff backoff;;) {
    absl::StatusOr<HttpResponse> response = SendOnce(request);
    // A service that says it is busy is there, and is waited for like any other.
    if (IsTransient(response) &&
        (response.ok() ? backoff.WaitAfter(response) : --limits.attempts > 0)) {
      continue;
    }
    return BodyOf(std::move(response), "the instance metadata service");
  }
}

absl::StatusOr<Credentials> AskInstance(const std::string& url, MetadataLimits limits) {
  const absl::StatusOr<std::string> token =
      AskMetadata({.method = "PUT",
                   .url = url + "/latest/api/token",
                   .headers = {{"x-aws-ec2-metadata-token-ttl-seconds", "300"}}},
                  limits);
  if (absl::IsUnavailable(token.status())) {
    return absl::UnavailableError(
        MessageOf(token.status()) +
        ". From a container, the instance's metadata hop limit must be at least 2");
  }
  FP_RETURN_IF_ERROR(token.status());
  HttpRequest request{.url = url + "/latest/meta-data/iam/security-credentials/",
                      .headers = {{"x-aws-ec2-metadata-token", std::string(Trim(*token))}}};
  const absl::StatusOr<std::string> roles = AskMetadata(request, limits);
  if (absl::IsNotFound(roles.status())) return Credentials{.origin = "this instance has no role"};
  FP_RETURN_IF_ERROR(roles.status());
  const std::string_view role = Trim(std::string_view(*roles).substr(0, roles->find('\n')));
  request.url += PercentEncode(role, "+=,@");
  FP_ASSIGN_OR_RETURN(const std::string json, AskMetadata(request, limits));
  return ParseCredentials(json, fmt::format("the instance's role {}", ToPrintable(role)));
}

}  // namespace

absl::StatusOr<Credentials> ProcessCredentials(const Profile& profile) {
  const std::string origin = fmt::format("the credential_process of profile '{}'", profile.name);
  const absl::StatusOr<SubprocessResult> result =
      RunSubprocess({.arguments = {"/bin/sh", "-c", profile.Get("credential_process").value_or("")},
                     .timeout = kProcessTimeout});
  if (!result.ok()) return WithContext(origin, result.status());
  if (result->exit_status == 0) return ParseCredentials(result->out, origin);
  // Neither the command nor what it printed is shown: both may hold secrets.
  return absl::UnknownError(fmt::format("{} ended with status {}. Run it by hand to see why",
                                        origin, result->exit_status));
}

bool HasContainerCredentials() { return GetEnvironment(kRelativeUri) || GetEnvironment(kFullUri); }

absl::StatusOr<Credentials> ContainerCredentials() {
  const std::optional<std::string> relative = GetEnvironment(kRelativeUri);
  HttpRequest request{.url = relative ? "http://169.254.170.2" + *relative
                                      : GetEnvironment(kFullUri).value_or("")};
  if (!IsSafeForCredentials(request.url)) {
    return absl::InvalidArgumentError(
        fmt::format("{} must lead to an https:// address, to loopback, or to the ECS or EKS agent",
                    relative ? kRelativeUri : kFullUri));
  }
  std::optional<std::string> token = GetEnvironment("AWS_CONTAINER_AUTHORIZATION_TOKEN");
  if (const auto file = GetEnvironment("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE")) {
    FP_ASSIGN_OR_RETURN(token, ReadSettingsFile(*file));
  }
  if (token) request.headers.emplace_back("authorization", Trim(*token));
  const std::string server = "the container's credential server";
  request.connect_timeout = kConnectTimeout;
  request.bypass_proxy = request.url.starts_with("http:");
  FP_ASSIGN_OR_RETURN(const std::string json,
                      BodyOf(WithRetries([&] { return SendOnce(request); }), server));
  return ParseCredentials(json, server);
}

absl::StatusOr<Credentials> InstanceCredentials(const Config& config) {
  if (IsTrue(GetEnvironment("AWS_EC2_METADATA_DISABLED"))) {
    return Credentials{.origin = "AWS_EC2_METADATA_DISABLED is set"};
  }
  const auto named =
      config.Setting("AWS_EC2_METADATA_SERVICE_ENDPOINT", "ec2_metadata_service_endpoint");
  if (!named && !IsOnEc2()) return Credentials{.origin = "this machine is not on EC2"};
  FP_ASSIGN_OR_RETURN(const MetadataLimits limits, MetadataLimitsOf(config));
  if (named) {
    FP_ASSIGN_OR_RETURN(const Address address, Address::Parse(*named));
    return AskInstance(address.Url(), limits);
  }
  const auto mode = config.Setting("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE",
                                   "ec2_metadata_service_endpoint_mode");
  const bool is_ipv6 = ToLower(mode.value_or("")) == "ipv6";
  absl::StatusOr<Credentials> found =
      AskInstance(is_ipv6 ? "http://[fd00:ec2::254]" : "http://169.254.169.254", limits);
  // Containers are often cut off from the service on purpose, and can still read a public bucket.
  if (!found.ok()) return Credentials{.origin = MessageOf(found.status())};
  return found;
}

}  // namespace fleetprof::s3

#include "store/s3/errors.h"

#include <fmt/core.h>

#include <array>

#include "base/environment.h"

namespace fleetprof::s3 {
namespace {

// In the order of Action.
constexpr std::array kPermissions = {"s3:ListBucket", "s3:GetObject", "s3:PutObject",
                                     "s3:DeleteObject"};

// Empty if the credentials are not at fault.
std::string CredentialsFault(const Reply& reply) {
  const ServiceError& error = reply.error;
  const std::string who = reply.sent_as->Describe();
  if (reply.sent_as->anonymous()) {
    if (error.status != 401 && error.status != 403) return {};
    return fmt::format(
        "{}. The bucket refuses anonymous requests: run `aws configure`, or set AWS_PROFILE, or "
        "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
        reply.sent_as->origin);
  }
  if (error.IsAnyOf({"ExpiredToken", "TokenRefreshRequired"})) {
    return fmt::format("the session of {} has expired. Sign in again", who);
  }
  if (error.IsAnyOf({"InvalidToken", "InvalidTokenId"})) {
    return fmt::format("the session token of {} is not valid. Sign in again", who);
  }
  if (error.code == "InvalidAccessKeyId") {
    return fmt::format(
        "the server does not know {}. Check the key, its session token if it is a temporary one, "
        "and AWS_ENDPOINT_URL",
        who);
  }
  if (error.code == "SignatureDoesNotMatch") {
    return fmt::format("the secret key is wrong for {}. Check that it was copied whole", who);
  }
  if (error.status == 401) return fmt::format("{} was refused: {}", who, error.Describe());
  return {};
}

std::string ClockFault(const HttpResponse& response) {
  std::string gap = "too far from";
  if (const std::optional<absl::Time> server = ParseTimestamp(response.Header("date"))) {
    const absl::Duration ahead = absl::Now() - *server;
    gap = fmt::format("{:.0f} minutes {}", absl::ToDoubleMinutes(absl::AbsDuration(ahead)),
                      ahead > absl::ZeroDuration() ? "ahead of" : "behind");
  }
  return fmt::format(
      "this machine's clock is {} the server's, which refuses its signatures. Set the clock", gap);
}

}  // namespace

absl::Status ErrorOf(const Reply& reply, Action action, const Location& location) {
  const ServiceError& error = reply.error;
  if (const std::string fault = CredentialsFault(reply); !fault.empty()) {
    return NoCredentialsError(location, fault);
  }
  if (error.code == "RequestTimeTooSkewed") {
    return NoCredentialsError(location, ClockFault(reply.http));
  }
  if (error.IsAnyOf({"NoSuchBucket", "InvalidBucketName"})) return NoSuchBucketError(location);
  const std::string failure =
      fmt::format("cannot {} {}: {}", Verb(action), location.text(), error.Describe());
  if (error.code == "InvalidObjectState") {
    return absl::UnknownError(failure + ". It is archived: restore it first");
  }
  if (error.status == 403) {
    // A bucket whose requester pays refuses in the same words as any other.
    const bool pays = GetEnvironment("FLEETPROF_REQUESTER_PAYS").has_value();
    return AccessDeniedError(
        location, action, reply.sent_as->Describe(),
        fmt::format("{}. It needs {}{}", error.Describe(),
                    kPermissions.at(static_cast<size_t>(action)),
                    pays ? "" : ", and FLEETPROF_REQUESTER_PAYS=1 if the requester pays there"));
  }
  if (IsTransient(reply.http)) {
    return UnreachableError(location, "the server keeps answering: " + error.Describe());
  }
  if (IsDamagedInTransit(error)) return absl::DataLossError(failure);
  if (error.status / 100 == 3 || error.code == "AuthorizationHeaderMalformed") {
    return UnreachableError(location, error.Describe() + ". Check AWS_REGION and AWS_ENDPOINT_URL");
  }
  return absl::UnknownError(failure);
}

absl::Status MalformedReplyError(const Location& location, std::string_view what) {
  return UnreachableError(
      location, fmt::format("the server's reply lacks {}. Check that the endpoint is S3's", what));
}

bool RefusesCredentials(const Reply& reply) { return !CredentialsFault(reply).empty(); }

bool IsDamagedInTransit(const ServiceError& error) {
  return error.IsAnyOf(
      {"BadDigest", "IncompleteBody", "XAmzContentChecksumMismatch", "XAmzContentSHA256Mismatch"});
}

}  // namespace fleetprof::s3

#include "store/gcs/client.h"

#include <fmt/core.h>

#include <random>

#include "base/environment.h"
#include "base/text.h"

namespace fleetprof::gcs {
namespace {

constexpr const char* kEmulatorVariable = "STORAGE_EMULATOR_HOST";
constexpr std::string_view kHowToLogIn =
    "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS to a key "
    "file";

std::string FindEndpoint() {
  std::string url = GetEnvironment(kEmulatorVariable).value_or("https://storage.googleapis.com");
  while (url.ends_with('/')) url.pop_back();
  return url.find("://") == std::string::npos ? "http://" + url : url;
}

absl::Status CredentialsError(const Location& about, const absl::Status& cause) {
  if (!absl::IsUnavailable(cause)) return NoCredentialsError(about, MessageOf(cause));
  return UnreachableError(about, "cannot get a token: " + MessageOf(cause));
}

std::string_view RemedyForDenial(Action action, std::string_view words) {
  if (ContainsIgnoringCase(words, "serviceusage")) {
    return "It needs roles/serviceusage.serviceUsageConsumer on the project that is billed";
  }
  if (ContainsIgnoringCase(words, "scope")) {
    return "The machine's access scopes must include storage-rw or cloud-platform";
  }
  return action == Action::kList || action == Action::kRead
             ? "It needs roles/storage.objectViewer on the bucket"
             : "It needs roles/storage.objectUser on the bucket";
}

// The first is said of an upload in one request, and the second of a resumable one.
bool RefusesAsZonal(std::string_view words) {
  return ContainsIgnoringCase(words, "appendable object") ||
         ContainsIgnoringCase(words, "zonal bucket");
}

}  // namespace

Client::Client()
    : endpoint_(FindEndpoint()),
      paying_project_(GetEnvironment("FLEETPROF_REQUESTER_PAYS")),
      tokens_(GetEnvironment(kEmulatorVariable) ? Search::kNamedOnly : Search::kEverywhere) {}

absl::StatusOr<std::string> Client::Identity() {
  const TokenCache::Result token = tokens_.Get();
  if (token.ok()) return (*token)->identity;
  if (absl::IsUnavailable(token.status())) return WithContext("cannot get a token", token.status());
  return absl::UnauthenticatedError("no credentials that work: " + MessageOf(token.status()));
}

std::string Client::Url(std::string_view path, Parameters query) const {
  if (paying_project_) query.emplace_back("userProject", *paying_project_);
  return fmt::format("{}{}{}{}", endpoint_, path, query.empty() ? "" : "?",
                     EncodeParameters(query));
}

std::string Client::ListUrl(const Location& folder, Parameters query) const {
  return Url(fmt::format("/storage/v1/b/{}/o", PercentEncode(folder.bucket())), std::move(query));
}

std::string Client::ObjectUrl(const Location& object, Parameters query) const {
  return Url(fmt::format("/storage/v1/b/{}/o/{}", PercentEncode(object.bucket()),
                         PercentEncode(object.key())),
             std::move(query));
}

std::string Client::UploadUrl(const Location& object, Parameters query) const {
  query.emplace_back("name", object.key());
  return Url(fmt::format("/upload/storage/v1/b/{}/o", PercentEncode(object.bucket())),
             std::move(query));
}

HttpRequest Client::Authorised(HttpRequest request, const Token& token) const {
  if (token.secret.empty()) return request;
  request.headers.emplace_back("Authorization", "Bearer " + token.secret);
  // Both name the project to bill, and the one chosen for this program wins.
  if (!token.quota_project.empty() && !paying_project_) {
    request.headers.emplace_back("x-goog-user-project", token.quota_project);
  }
  return request;
}

absl::StatusOr<Reply> Client::Send(const Location& about, const HttpRequest& request) {
  Backoff backoff;
  bool repeated = false;
  bool renewed = false;
  for (TokenCache::Result token = tokens_.Get();;) {
    if (!token.ok()) return CredentialsError(about, token.status());
    absl::StatusOr<HttpResponse> result = SendOnce(Authorised(request, **token));
    if (IsTransient(result) && backoff.WaitAfter(result)) {
      repeated = true;
      token = tokens_.Get();
      continue;
    }
    if (!result.ok()) return NoReplyError(about, result.status());
    if (result->status == 401 && !std::exchange(renewed, true)) {
      const bool was_anonymous = (*token)->secret.empty();
      token = tokens_.Replace(*token);
      if (!token.ok() || !was_anonymous || !(*token)->secret.empty()) continue;
    }
    return Reply{*std::move(result), *std::move(token), repeated};
  }
}

absl::StatusOr<JsonNode> Client::Metadata(const Location& object, std::string_view fields) {
  // Caches may answer for a public object, whatever the request's headers say. A condition that
  // always holds, as generations are times in microseconds, makes a URL that none has seen.
  thread_local std::mt19937_64 random(std::random_device{}());
  const auto never_a_generation = std::uniform_int_distribution(1LL << 32, 1LL << 48)(random);
  const Parameters query = {{"fields", std::string(fields)},
                            {"ifGenerationNotMatch", std::to_string(never_a_generation)}};
  FP_ASSIGN_OR_RETURN(const Reply reply, Send(object, {.url = ObjectUrl(object, query)}));
  if (reply.http.status == 404) return absl::NotFoundError(object.text() + " does not exist");
  if (!reply.http.ok()) return Refusal(object, Action::kRead, reply);
  JsonNode metadata = JsonNode::Parse(reply.http.body);
  if (!metadata.IsObject()) return MalformedReplyError(object);
  return metadata;
}

absl::Status Client::Refusal(const Location& about, Action action, const Reply& reply,
                             const std::string& secret) const {
  const Token& token = *reply.token;
  const int status = reply.http.status;
  const std::string words = DescribeRefusal(reply.http, {token.secret, secret});
  if (status == 404) return NoSuchBucketError(about);
  if (IsTransient(reply.http)) {
    return UnreachableError(about, "the server keeps answering " + words);
  }
  // The wording has varied, and a download's refusal is not JSON.
  if (status == 400 && !paying_project_ &&
      (ContainsIgnoringCase(reply.http.body, "requester pays") ||
       ContainsIgnoringCase(reply.http.body, "user project"))) {
    return AccessDeniedError(about, action, token.identity,
                             "the bucket bills its requesters. Set FLEETPROF_REQUESTER_PAYS to the "
                             "project that is to pay");
  }
  if (status == 400 && action == Action::kWrite && RefusesAsZonal(words)) {
    return absl::InvalidArgumentError(fmt::format(
        "cannot write {}: it is in a zonal bucket (Rapid Bucket), which Google's JSON API, and so "
        "fleetprof, can read but not write. Use a regional or multi-region bucket. The server "
        "answers {}",
        about.text(), words));
  }
  if ((status == 401 || status == 403) && token.secret.empty()) {
    return NoCredentialsError(about, fmt::format("the public may not {} it, and this process is "
                                                 "{}. {}",
                                                 Verb(action), token.identity, kHowToLogIn));
  }
  if (status == 401) {
    return NoCredentialsError(
        about, fmt::format("the server rejects even a new token of {}: {}. {}", token.identity,
                           words, kHowToLogIn));
  }
  if (status == 403) {
    return AccessDeniedError(about, action, token.identity,
                             fmt::format("{}. {}", words, RemedyForDenial(action, words)));
  }
  return absl::InvalidArgumentError(
      fmt::format("cannot {} {}: the server answers {}", Verb(action), about.text(), words));
}

absl::Status NoReplyError(const Location& about, const absl::Status& cause) {
  const bool from_network = absl::IsUnavailable(cause) || absl::IsFailedPrecondition(cause);
  return from_network ? UnreachableError(about, MessageOf(cause)) : cause;
}

absl::Status MalformedReplyError(const Location& about) {
  return UnreachableError(about,
                          "the reply is not one that Cloud Storage gives. Check any proxy, and "
                          "STORAGE_EMULATOR_HOST");
}

}  // namespace fleetprof::gcs

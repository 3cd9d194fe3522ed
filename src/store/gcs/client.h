// Authorised requests to the JSON API of Google Cloud Storage, and what its refusals mean.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "store/bucket_errors.h"
#include "store/gcs/token_cache.h"
#include "store/location.h"

namespace fleetprof::gcs {

struct Reply {
  HttpResponse http;
  std::shared_ptr<const Token> token;  // What the request was made with.
  // An earlier attempt failed in a way that leaves open whether it took effect.
  bool repeated = false;
};

// Thread-safe.
class Client {
 public:
  // Reads the environment, and sends nothing.
  Client();

  const std::string& endpoint() const { return endpoint_; }
  absl::StatusOr<std::string> Identity();

  // The URLs of a bucket's objects, of one object, and of uploads to a bucket.
  std::string ListUrl(const Location& folder, Parameters query) const;
  std::string ObjectUrl(const Location& object, Parameters query) const;
  std::string UploadUrl(const Location& object, Parameters query) const;

  // Retries what is transient, and a 401 once with a new token. Any status is a reply. `about` is
  // the location that errors name.
  absl::StatusOr<Reply> Send(const Location& about, const HttpRequest& request);

  // The `fields` of an object's current metadata. NOT_FOUND if there is no such object.
  absl::StatusOr<JsonNode> Metadata(const Location& object, std::string_view fields);

  // The error, with its remedy, for a reply that is no success. A 404 is taken to be about the
  // bucket. `secret` is kept out of the message, as the token is.
  absl::Status Refusal(const Location& about, Action action, const Reply& reply,
                       const std::string& secret = {}) const;

 private:
  std::string Url(std::string_view path, Parameters query) const;
  HttpRequest Authorised(HttpRequest request, const Token& token) const;

  const std::string endpoint_;
  const std::optional<std::string> paying_project_;
  TokenCache tokens_;
};

// The error for a request that got no reply.
absl::Status NoReplyError(const Location& about, const absl::Status& cause);

// The error for a reply that claims success, but lacks what the API promises.
absl::Status MalformedReplyError(const Location& about);

}  // namespace fleetprof::gcs

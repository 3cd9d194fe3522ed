// Requests and replies, free of any transport.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/status.h"

namespace fleetprof {

struct Request {
  std::string method;
  std::string target;                          // The path and query, as sent.
  std::map<std::string, std::string> headers;  // By their names in lower case.
  std::string body;
  bool from_this_machine = false;   // The peer is 127.0.0.1 or ::1.
  std::optional<uid_t> local_user;  // Who owns the peer's socket, if the service needs to know.
  // True once the client has gone or the server is stopping. Cheap, and thread-safe.
  std::function<bool()> abandoned = [] { return false; };

  std::string_view Path() const;
  std::string_view QueryText() const;
  // Empty if there is none. `name` is in lower case.
  std::string_view Header(const std::string& name) const;
  // Another origin's page cannot send this type without asking first, and is never given leave.
  bool HasJsonBody() const;
};

bool AcceptsGzip(const Request& request);

// Takes the next bytes of a body, in pieces of any size, and blocks while the client lags.
// CANCELLED once the client has gone.
using BodyWriter = std::function<absl::Status(std::string_view bytes)>;

// Runs after its handler has returned, so it must own what it uses. If it fails before much was
// written, the client gets the error; after that, a reply that is visibly cut short.
using BodyStream = std::function<absl::Status(const BodyWriter& write)>;

struct Response {
  int status = 200;
  std::string content_type = "application/json";
  std::string body;
  BodyStream stream;  // If set, it stands in for `body`.
  std::map<std::string, std::string> headers;
};

Response JsonResponse(std::string json);

// A file for the browser to save. `file_name` may be any text.
Response Download(std::string content_type, std::string_view file_name, std::string body);
Response StreamedDownload(std::string content_type, std::string_view file_name, BodyStream stream);

// {"error": {"message": ...}}
Response ErrorResponse(int status, std::string_view message);
// INVALID_ARGUMENT is 400, PERMISSION_DENIED 403, NOT_FOUND 404, ABORTED 409, and all else 503.
Response ErrorResponse(const absl::Status& status);

// A query string's parameters. Errors are INVALID_ARGUMENT, and name the parameter.
class Query {
 public:
  explicit Query(std::string_view text);

  bool Has(const std::string& name) const { return values_.contains(name); }
  absl::StatusOr<std::string> Text(const std::string& name) const;
  absl::StatusOr<double> Number(const std::string& name) const;
  absl::StatusOr<uint32_t> Index(const std::string& name) const;

 private:
  std::map<std::string, std::string> values_;
};

absl::StatusOr<uint32_t> ParseIndex(std::string_view text, std::string_view parameter);

}  // namespace fleetprof

#include "server/http/http.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "base/number.h"
#include "base/text.h"
#include "base/url.h"

namespace fleetprof {
namespace {

int HttpStatusOf(const absl::Status& status) {
  if (absl::IsInvalidArgument(status)) return 400;
  if (absl::IsPermissionDenied(status)) return 403;
  if (absl::IsNotFound(status)) return 404;
  if (absl::IsAborted(status)) return 409;
  return 503;
}

// The plain name is for clients that do not know RFC 6266's encoded one.
std::string AttachmentNamed(std::string_view file_name) {
  std::string name = ToValidUtf8(file_name);
  std::ranges::replace_if(name, [](uint8_t c) { return c < ' ' || c == '/' || c == '\\'; }, '_');
  std::string plain = name;
  std::ranges::replace_if(plain, [](uint8_t c) { return c > '~' || c == '"' || c == '%'; }, '_');
  return fmt::format(R"(attachment; filename="{}"; filename*=UTF-8''{})", plain,
                     PercentEncode(name));
}

}  // namespace

std::string_view Request::Path() const {
  return std::string_view(target).substr(0, target.find('?'));
}

std::string_view Request::QueryText() const {
  return std::string_view(target).substr(std::min(Path().size() + 1, target.size()));
}

std::string_view Request::Header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

bool Request::HasJsonBody() const {
  return StartsWithIgnoringCase(Header("content-type"), "application/json");
}

bool AcceptsGzip(const Request& request) {
  for (const std::string_view choice : Split(request.Header("accept-encoding"), ",")) {
    const std::vector<std::string_view> parts = Split(choice, "; =");
    if (parts.empty() || ToLower(parts[0]) != "gzip") continue;
    // "gzip;q=0" refuses it.
    return parts.size() == 1 || parts.back().find_first_not_of("0.") != std::string_view::npos;
  }
  return false;
}

Response JsonResponse(std::string json) { return {.body = std::move(json)}; }

Response Download(std::string content_type, std::string_view file_name, std::string body) {
  return {.content_type = std::move(content_type),
          .body = std::move(body),
          .headers = {{"Content-Disposition", AttachmentNamed(file_name)}}};
}

Response StreamedDownload(std::string content_type, std::string_view file_name, BodyStream stream) {
  Response response = Download(std::move(content_type), file_name, "");
  response.stream = std::move(stream);
  return response;
}

Response ErrorResponse(int status, std::string_view message) {
  const std::string quoted = nlohmann::json(ToValidUtf8(message)).dump();
  return {.status = status, .body = fmt::format(R"({{"error":{{"message":{}}}}})", quoted)};
}

Response ErrorResponse(const absl::Status& status) {
  return ErrorResponse(HttpStatusOf(status), MessageOf(status));
}

Query::Query(std::string_view text) {
  for (const std::string_view pair : Split(text, "&")) {
    const size_t equals = pair.find('=');
    values_[DecodeParameter(pair.substr(0, equals))] =
        equals == std::string_view::npos ? "" : DecodeParameter(pair.substr(equals + 1));
  }
}

absl::StatusOr<std::string> Query::Text(const std::string& name) const {
  const auto found = values_.find(name);
  if (found != values_.end()) return found->second;
  return absl::InvalidArgumentError(fmt::format("the parameter '{}' is missing", name));
}

absl::StatusOr<double> Query::Number(const std::string& name) const {
  FP_ASSIGN_OR_RETURN(const std::string text, Text(name));
  constexpr double kLargest = 1e19;
  const double number = NumberIn<double>(text).value_or(NAN);
  if (std::abs(number) <= kLargest) return number;
  return absl::InvalidArgumentError(fmt::format("{}: '{}' is not a number in range", name, text));
}

absl::StatusOr<uint32_t> Query::Index(const std::string& name) const {
  FP_ASSIGN_OR_RETURN(const std::string text, Text(name));
  return ParseIndex(text, name);
}

absl::StatusOr<uint32_t> ParseIndex(std::string_view text, std::string_view parameter) {
  if (const auto index = NumberIn<uint32_t>(text)) return *index;
  return absl::InvalidArgumentError(fmt::format("{}: '{}' is not a whole number", parameter, text));
}

}  // namespace fleetprof

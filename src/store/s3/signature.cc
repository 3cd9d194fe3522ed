#include "store/s3/signature.h"

#include <fmt/core.h>
#include <openssl/hmac.h>
#include <openssl/sha.h>

#include "base/text.h"
#include "store/digests.h"

namespace fleetprof::s3 {
namespace {

constexpr std::string_view kAlgorithm = "AWS4-HMAC-SHA256";

std::string HmacSha256(std::string_view key, std::string_view message) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), key.data(), static_cast<int>(key.size()),
       reinterpret_cast<const unsigned char*>(message.data()), message.size(),
       reinterpret_cast<unsigned char*>(digest.data()), nullptr);
  return digest;
}

}  // namespace

HttpRequest Sign(UnsignedRequest request, const Credentials& credentials, std::string_view service,
                 std::string_view region, absl::Time now) {
  if (request.address.path.empty()) request.address.path = "/";
  const std::string query = EncodeParameters({request.query.begin(), request.query.end()});
  Fields& headers = request.headers;
  if (!credentials.anonymous()) {
    const std::string time = absl::FormatTime("%Y%m%dT%H%M%SZ", now, absl::UTCTimeZone());
    const std::string body_hash = ToHex(Sha256(request.body));
    headers["host"] = request.address.host;
    headers["x-amz-date"] = time;
    headers["x-amz-content-sha256"] = body_hash;
    if (!credentials.session_token.empty()) {
      headers["x-amz-security-token"] = credentials.session_token;
    }

    std::string names;
    std::string lines;
    for (const auto& [name, value] : headers) {
      names += (names.empty() ? "" : ";") + name;
      lines += fmt::format("{}:{}\n", name, value);
    }
    const std::string canonical = fmt::format("{}\n{}\n{}\n{}\n{}\n{}", request.method,
                                              request.address.path, query, lines, names, body_hash);
    const std::string scope =
        fmt::format("{}/{}/{}/aws4_request", time.substr(0, time.find('T')), region, service);
    std::string key = "AWS4" + credentials.secret;
    for (const std::string_view part : Split(scope, "/")) key = HmacSha256(key, part);
    const std::string signature = HmacSha256(
        key, fmt::format("{}\n{}\n{}\n{}", kAlgorithm, time, scope, ToHex(Sha256(canonical))));
    headers["authorization"] =
        fmt::format("{} Credential={}/{}, SignedHeaders={}, Signature={}", kAlgorithm,
                    credentials.key_id, scope, names, ToHex(signature));
  }
  return {.method = std::move(request.method),
          .url = request.address.Url() + (query.empty() ? "" : "?") + query,
          .headers = {headers.begin(), headers.end()},
          .body = request.body};
}

}  // namespace fleetprof::s3

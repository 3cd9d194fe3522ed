#include "store/gcs/credential_file.h"

#include <absl/strings/escaping.h>
#include <fmt/core.h>

#include <jwt/algorithm.hpp>

#include "base/text.h"
#include "base/time.h"
#include "store/gcs/external_account.h"
#include "store/json_depth.h"

namespace fleetprof::gcs {
namespace {

constexpr std::string_view kGoogleTokenUrl = "https://oauth2.googleapis.com/token";
constexpr std::string_view kWorkforceTokenUrl = "https://sts.googleapis.com/v1/oauthtoken";
constexpr int kMostImpersonations = 4;

absl::StatusOr<Token> TokenFrom(const JsonNode& file, std::string_view scope, int depth);

absl::StatusOr<std::string> SignJwt(const std::string& header, const std::string& claims,
                                    const std::string& private_key) {
  // OpenSSL would ask for the pass phrase on the terminal.
  if (private_key.find("ENCRYPTED") != std::string::npos) {
    return absl::InvalidArgumentError("\"private_key\" is encrypted");
  }
  const std::string payload =
      absl::WebSafeBase64Escape(header) + "." + absl::WebSafeBase64Escape(claims);
  const auto [signature, error] = jwt::PEMSign<jwt::algo::RS256>::sign(private_key, payload);
  if (error) return absl::InvalidArgumentError("\"private_key\" is not an RSA key in PEM form");
  return payload + "." + absl::WebSafeBase64Escape(signature);
}

absl::StatusOr<Token> ServiceAccountToken(const JsonNode& file, std::string_view scope) {
  FP_ASSIGN_OR_RETURN(const std::string email, RequiredText(file, "client_email"));
  FP_ASSIGN_OR_RETURN(const std::string private_key, RequiredText(file, "private_key"));
  const int64_t now = UnixNowNs() / 1'000'000'000;
  const std::string header = fmt::format(R"({{"alg":"RS256","typ":"JWT","kid":{}}})",
                                         JsonQuote(file["private_key_id"].Text()));
  // The audience is the same wherever "token_uri" leads, as for a private endpoint.
  const std::string claims =
      fmt::format(R"({{"iss":{},"scope":"{}","aud":"{}","iat":{},"exp":{}}})", JsonQuote(email),
                  scope, kGoogleTokenUrl, now, now + 3600);
  FP_ASSIGN_OR_RETURN(const std::string assertion, SignJwt(header, claims, private_key));
  const TokenRequest request{.url = file["token_uri"].Text(kGoogleTokenUrl),
                             .form = {{"grant_type", "urn:ietf:params:oauth:grant-type:jwt-bearer"},
                                      {"assertion", assertion}}};
  FP_ASSIGN_OR_RETURN(Token token, RequestToken(request));
  token.identity = email;
  return token;
}

// A user's login, with Google or with the identity provider of a workforce pool.
absl::StatusOr<Token> UserToken(const JsonNode& file, bool is_workforce) {
  FP_ASSIGN_OR_RETURN(const std::string refresh_token, RequiredText(file, "refresh_token"));
  FP_ASSIGN_OR_RETURN(const std::string id, RequiredText(file, "client_id"));
  FP_ASSIGN_OR_RETURN(const std::string secret, RequiredText(file, "client_secret"));
  TokenRequest request{.form = {{"grant_type", "refresh_token"}, {"refresh_token", refresh_token}}};
  if (is_workforce) {
    request.url = file["token_url"].Text(kWorkforceTokenUrl);
    request.client_id = id;
    request.client_secret = secret;
  } else {
    request.url = file["token_uri"].Text(kGoogleTokenUrl);
    request.form.insert(request.form.end(), {{"client_id", id}, {"client_secret", secret}});
  }
  absl::StatusOr<Token> token = RequestToken(request);
  if (absl::IsUnauthenticated(token.status())) {
    return absl::UnauthenticatedError(
        MessageOf(token.status()) + ". Log in again with `gcloud auth application-default login`");
  }
  if (token.ok()) token->identity = file["account"].Text("a user's login");
  return token;
}

absl::StatusOr<Token> ImpersonatedToken(const JsonNode& file, std::string_view scope, int depth) {
  if (depth == kMostImpersonations) return absl::InvalidArgumentError("it is nested too deeply");
  Impersonation impersonation{.scope = scope};
  FP_ASSIGN_OR_RETURN(impersonation.url, RequiredText(file, "service_account_impersonation_url"));
  for (const JsonNode& delegate : file["delegates"].Items()) {
    impersonation.delegates.push_back(delegate.Text());
  }
  const absl::StatusOr<Token> source =
      TokenFrom(file["source_credentials"], kCloudPlatformScope, depth + 1);
  if (!source.ok()) return WithContext("\"source_credentials\"", source.status());
  return Impersonate(*source, impersonation);
}

absl::StatusOr<Token> TokenOfType(const JsonNode& file, std::string_view scope, int depth) {
  FP_ASSIGN_OR_RETURN(const std::string type, RequiredText(file, "type"));
  if (type == "service_account") return ServiceAccountToken(file, scope);
  if (type == "authorized_user") return UserToken(file, /*is_workforce=*/false);
  if (type == "external_account_authorized_user") return UserToken(file, /*is_workforce=*/true);
  if (type == "impersonated_service_account") return ImpersonatedToken(file, scope, depth);
  if (type == "external_account") return ExternalAccountToken(file, scope);
  return absl::InvalidArgumentError(
      fmt::format("its type, \"{}\", is not supported", ToPrintable(type.substr(0, 40))));
}

absl::StatusOr<Token> TokenFrom(const JsonNode& file, std::string_view scope, int depth) {
  if (file["universe_domain"].Text("googleapis.com") != "googleapis.com") {
    return absl::InvalidArgumentError("the only \"universe_domain\" supported is googleapis.com");
  }
  FP_ASSIGN_OR_RETURN(Token token, TokenOfType(file, scope, depth));
  token.quota_project = file["quota_project_id"].Text();
  return token;
}

}  // namespace

absl::StatusOr<Token> TokenFromFile(const std::string& path) {
  FP_ASSIGN_OR_RETURN(const std::string content, ReadSecretFile(path));
  FP_RETURN_IF_ERROR(CheckJsonDepth("it", content));
  const JsonNode file = JsonNode::Parse(content);
  if (!file.IsObject()) return absl::InvalidArgumentError("it is not a JSON object");
  return TokenFrom(file, kStorageScope, 0);
}

}  // namespace fleetprof::gcs

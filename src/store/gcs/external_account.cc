#include "store/gcs/external_account.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/environment.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "base/time.h"

namespace fleetprof::gcs {
namespace {

constexpr std::string_view kExchangeUrl = "https://sts.googleapis.com/v1/token";

// A file or a URL gives the token as it is, or in a member of a JSON object.
absl::StatusOr<std::string> Extract(std::string_view content, const JsonNode& format) {
  if (format["type"].Text() == "json") {
    FP_ASSIGN_OR_RETURN(const std::string name, RequiredText(format, "subject_token_field_name"));
    return RequiredText(JsonNode::Parse(content), name);
  }
  if (Trim(content).empty()) return absl::InvalidArgumentError("it is empty");
  return std::string(Trim(content));
}

absl::StatusOr<std::string> SubjectTokenInFile(const JsonNode& source) {
  const std::string path = source["file"].Text();
  absl::StatusOr<std::string> token = ReadSecretFile(path);
  if (token.ok()) token = Extract(*token, source["format"]);
  if (!token.ok()) return WithContext("the subject token in " + path, token.status());
  return token;
}

absl::StatusOr<std::string> FromUrl(const JsonNode& source) {
  constexpr std::string_view kServer = "the subject token's server";
  const HttpRequest request{.url = source["url"].Text(),
                            .headers = source["headers"].TextMembers()};
  std::vector<std::string> secrets;
  for (const auto& [name, value] : request.headers) {
    secrets.push_back(value.substr(value.rfind(' ') + 1));  // Without any "Bearer".
  }
  FP_ASSIGN_OR_RETURN(const std::string body, AskServer(kServer, request, secrets));
  absl::StatusOr<std::string> token = Extract(body, source["format"]);
  if (!token.ok()) return WithContext(fmt::format("the reply of {}", kServer), token.status());
  return token;
}

// What an executable prints, or leaves in its output file.
absl::StatusOr<std::string> ParseExecutableOutput(std::string_view text) {
  const JsonNode output = JsonNode::Parse(text);
  if (output["version"].Count() != 1) {
    return absl::InvalidArgumentError("its output is not a JSON object of \"version\" 1");
  }
  if (!output["success"].IsTrue()) {
    return absl::UnauthenticatedError("it reports a failure: " +
                                      ToPrintable(output["message"].Text("no reason given")));
  }
  const std::optional<int64_t> expiry = output["expiration_time"].Count();
  if (expiry && *expiry <= UnixNowNs() / 1'000'000'000) {
    return absl::UnauthenticatedError("its token has expired");
  }
  const bool is_saml = output["token_type"].Text().ends_with(":saml2");
  return RequiredText(output, is_saml ? "saml_response" : "id_token");
}

absl::StatusOr<std::string> FromExecutable(const JsonNode& file, const JsonNode& executable) {
  if (GetEnvironment("GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES") != "1") {
    return absl::PermissionDeniedError(
        "it names a program to run. Set GOOGLE_EXTERNAL_ACCOUNT_ALLOW_EXECUTABLES=1 to allow that");
  }
  FP_ASSIGN_OR_RETURN(const std::string command, RequiredText(executable, "command"));
  const int64_t timeout_ms = executable["timeout_millis"].Count().value_or(30'000);
  Subprocess child{
      .environment = {{"GOOGLE_EXTERNAL_ACCOUNT_AUDIENCE", file["audience"].Text()},
                      {"GOOGLE_EXTERNAL_ACCOUNT_TOKEN_TYPE", file["subject_token_type"].Text()},
                      {"GOOGLE_EXTERNAL_ACCOUNT_INTERACTIVE", "0"}},
      .timeout = std::chrono::milliseconds(std::min<int64_t>(timeout_ms, 120'000))};
  for (const std::string_view word : Split(command, " \t")) child.arguments.emplace_back(word);
  if (const std::string url = file["service_account_impersonation_url"].Text(); !url.empty()) {
    child.environment.emplace_back("GOOGLE_EXTERNAL_ACCOUNT_IMPERSONATED_EMAIL",
                                   ImpersonatedAccount(url));
  }
  if (const std::string path = executable["output_file"].Text(); !path.empty()) {
    absl::StatusOr<std::string> kept = ParseExecutableOutput(ReadSecretFile(path).value_or(""));
    if (kept.ok()) return kept;
    child.environment.emplace_back("GOOGLE_EXTERNAL_ACCOUNT_OUTPUT_FILE", path);
  }

  FP_ASSIGN_OR_RETURN(const SubprocessResult result, RunSubprocess(child));
  absl::StatusOr<std::string> token = ParseExecutableOutput(result.out);
  if (result.exit_status != 0 && !absl::IsUnauthenticated(token.status())) {
    token = absl::UnauthenticatedError(fmt::format("it exited with status {}", result.exit_status));
  }
  if (!token.ok()) return WithContext(child.arguments[0], token.status());
  return token;
}

absl::StatusOr<std::string> SubjectToken(const JsonNode& file) {
  const JsonNode source = file["credential_source"];
  // This comes first because such a source has a "url" too.
  if (source["environment_id"].exists()) {
    return absl::UnimplementedError(
        "an AWS \"credential_source\" is not supported. Use one with a file, such as the token of "
        "an EKS service account; or unset the variable and run `gcloud auth login --cred-file`");
  }
  if (source["file"].exists()) return SubjectTokenInFile(source);
  if (source["url"].exists()) return FromUrl(source);
  if (source["executable"].exists()) return FromExecutable(file, source["executable"]);
  return absl::InvalidArgumentError("\"credential_source\" names no file, URL or executable");
}

}  // namespace

absl::StatusOr<Token> ExternalAccountToken(const JsonNode& file, std::string_view scope) {
  FP_ASSIGN_OR_RETURN(const std::string audience, RequiredText(file, "audience"));
  FP_ASSIGN_OR_RETURN(const std::string subject_type, RequiredText(file, "subject_token_type"));
  FP_ASSIGN_OR_RETURN(const std::string subject, SubjectToken(file));
  const std::string impersonation_url = file["service_account_impersonation_url"].Text();

  TokenRequest exchange{
      .url = file["token_url"].Text(kExchangeUrl),
      .form = {{"grant_type", "urn:ietf:params:oauth:grant-type:token-exchange"},
               {"audience", audience},
               {"scope", std::string(impersonation_url.empty() ? scope : kCloudPlatformScope)},
               {"requested_token_type", "urn:ietf:params:oauth:token-type:access_token"},
               {"subject_token", subject},
               {"subject_token_type", subject_type}},
      .client_id = file["client_id"].Text(),
      .client_secret = file["client_secret"].Text()};
  const std::string project = file["workforce_pool_user_project"].Text();
  if (!project.empty() && exchange.client_id.empty()) {
    exchange.form.emplace_back("options",
                               fmt::format(R"({{"userProject":{}}})", JsonQuote(project)));
  }
  FP_ASSIGN_OR_RETURN(Token token, RequestToken(exchange));
  token.identity = "an identity of " + audience;
  if (impersonation_url.empty()) return token;

  Impersonation impersonation{.url = impersonation_url, .scope = scope};
  if (const auto seconds =
          file["service_account_impersonation"]["token_lifetime_seconds"].Count()) {
    impersonation.lifetime_seconds = *seconds;
  }
  return Impersonate(token, impersonation);
}

}  // namespace fleetprof::gcs

#include "store/gcs/default_credentials.h"

#include <fmt/format.h>
#include <unistd.h>

#include "base/environment.h"
#include "base/subprocess.h"
#include "base/text.h"
#include "base/typed_input.h"
#include "store/gcs/credential_file.h"

namespace fleetprof::gcs {
namespace {

absl::StatusOr<Token> FromFile(const std::string& path, std::string_view origin) {
  absl::StatusOr<Token> token = TokenFromFile(path);
  if (!token.ok()) return WithContext(fmt::format("{} ({})", path, origin), token.status());
  token->identity += fmt::format(" (from {}, {})", path, origin);
  return token;
}

absl::StatusOr<Token> FromVariable(const std::string& path) {
  // People put the key itself there, plain or in base64, and an error about the path would print
  // it.
  const bool looks_like_content = path.find_first_of("{\n") != std::string::npos ||
                                  path.starts_with("ey") || path.starts_with("ewo");
  if (looks_like_content && access(path.c_str(), F_OK) != 0) {
    return absl::InvalidArgumentError(
        "GOOGLE_APPLICATION_CREDENTIALS must be the path of a file, not the file's content");
  }
  return FromFile(path, "named by GOOGLE_APPLICATION_CREDENTIALS");
}

std::optional<std::string> LoginFile() {
  std::optional<std::string> folder = GetEnvironment("CLOUDSDK_CONFIG");
  if (const auto home = GetEnvironment("HOME"); home && !folder) folder = *home + "/.config/gcloud";
  if (!folder) return std::nullopt;
  folder = ExpandHome(*folder);
  std::string path = *folder + "/application_default_credentials.json";
  if (access(path.c_str(), F_OK) != 0) return std::nullopt;
  return path;
}

absl::StatusOr<Token> FromMetadataServer(const std::string& host) {
  const auto ask = [&](const std::string& entry) {
    return AskMetadataServer(host, "service-accounts/default/" + entry);
  };
  FP_ASSIGN_OR_RETURN(const std::string body, ask("token"));
  FP_ASSIGN_OR_RETURN(Token token, ParseTokenReply(kMetadataServer, body));
  const std::string account = ask("email").value_or("this machine's service account");
  token.identity =
      fmt::format("{} (from {})", ToPrintable(Trim(account).substr(0, 200)), kMetadataServer);
  return token;
}

absl::StatusOr<Token> FromGcloud() {
  // It would probe for a metadata server on any machine.
  const absl::StatusOr<SubprocessResult> result =
      RunSubprocess({.arguments = {"gcloud", "auth", "print-access-token"},
                     .environment = {{"CLOUDSDK_CORE_CHECK_GCE_METADATA", "false"},
                                     {"CLOUDSDK_CORE_DISABLE_PROMPTS", "true"}},
                     .timeout = std::chrono::seconds(60)});
  if (absl::IsNotFound(result.status())) return absl::NotFoundError("gcloud is not installed");
  FP_RETURN_IF_ERROR(result.status());
  const std::string_view secret = Trim(result->out);
  if (result->exit_status != 0 || !IsWellFormedToken(secret)) {
    return absl::UnauthenticatedError("`gcloud auth print-access-token` gives no token");
  }
  // It does not say how long is left of a token that it has cached. A 401 corrects this guess.
  return Token{.secret = std::string(secret),
               .lifetime = std::chrono::minutes(15),
               .identity = "gcloud's active account (from `gcloud auth print-access-token`)"};
}

absl::StatusOr<Token> FromFirstSource(Search search) {
  if (const auto path = GetEnvironment("GOOGLE_APPLICATION_CREDENTIALS"))
    return FromVariable(*path);
  if (const auto path = LoginFile()) return FromFile(*path, "gcloud's application default login");

  std::vector<std::string> tried = {"GOOGLE_APPLICATION_CREDENTIALS is not set",
                                    "there is no application default login"};
  if (const auto host = MetadataHost(search)) {
    absl::StatusOr<Token> token = FromMetadataServer(*host);
    if (token.ok()) return token;
    tried.push_back(MessageOf(token.status()));
  }
  if (search == Search::kEverywhere) {
    absl::StatusOr<Token> token = FromGcloud();
    if (token.ok()) return token;
    tried.push_back(MessageOf(token.status()));
  }
  return Token{.identity = fmt::format("anonymous ({})", fmt::join(tried, "; "))};
}

}  // namespace

// Elsewhere the server's usual name may be anyone's, and waiting for it delays every command.
std::optional<std::string> MetadataHost(Search search) {
  if (ToLower(GetEnvironment("NO_GCE_CHECK").value_or("")) == "true") return std::nullopt;
  for (const char* variable : {"GCE_METADATA_HOST", "GCE_METADATA_ROOT"}) {
    if (auto host = GetEnvironment(variable)) return host;
  }
  if (search == Search::kEverywhere &&
      ReadSecretFile("/sys/class/dmi/id/product_name").value_or("").starts_with("Google")) {
    return "metadata.google.internal";
  }
  return std::nullopt;
}

absl::StatusOr<std::string> AskMetadataServer(const std::string& host, const std::string& entry) {
  return AskServer(kMetadataServer,
                   {.url = fmt::format("http://{}/computeMetadata/v1/instance/{}", host, entry),
                    .headers = {{"Metadata-Flavor", "Google"}},
                    .bypass_proxy = true,
                    .connect_timeout = std::chrono::seconds(3)},
                   {});
}

absl::StatusOr<Token> FindDefaultToken(Search search) {
  FP_ASSIGN_OR_RETURN(Token token, FromFirstSource(search));
  token.quota_project = GetEnvironment("GOOGLE_CLOUD_QUOTA_PROJECT").value_or(token.quota_project);
  return token;
}

}  // namespace fleetprof::gcs

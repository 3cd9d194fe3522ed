#include "capture/cloud/tools.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace fleetprof {
namespace {

struct Symptom {
  std::string_view words;  // In lower case.
  absl::StatusCode code;
};

// Neither tool has a machine-readable error. The first match counts.
constexpr std::array<Symptom, 16> kSymptoms = {{
    {"resource_pool_exhausted", absl::StatusCode::kResourceExhausted},
    {"quota_exceeded", absl::StatusCode::kResourceExhausted},
    {"exceeded quota", absl::StatusCode::kResourceExhausted},
    {"gcloud auth login", absl::StatusCode::kUnauthenticated},
    {"must be logged in", absl::StatusCode::kUnauthenticated},
    {"forbidden", absl::StatusCode::kPermissionDenied},
    {"permission", absl::StatusCode::kPermissionDenied},
    {"httperror 403", absl::StatusCode::kPermissionDenied},
    {"does not have storage.", absl::StatusCode::kPermissionDenied},
    {"already exists", absl::StatusCode::kAlreadyExists},
    {"(alreadyexists)", absl::StatusCode::kAlreadyExists},
    {"(notfound)", absl::StatusCode::kNotFound},
    {"not_found", absl::StatusCode::kNotFound},
    {"was not found", absl::StatusCode::kNotFound},
    {"not found: 404", absl::StatusCode::kNotFound},
    {"httperror 404", absl::StatusCode::kNotFound},
}};

}  // namespace

void ToolOptions::TraceCommand(const Subprocess& call) const {
  if (trace) trace("+ " + CommandText(call.arguments));
}

void ToolOptions::TraceOutput(std::string_view printed) const {
  if (!trace) return;
  for (const std::string_view line : Split(printed, "\r\n")) trace(std::string(line));
}

std::string CommandText(const Words& arguments) {
  Words quoted;
  std::ranges::transform(arguments, std::back_inserter(quoted), ShellQuote);
  return fmt::format("{}", fmt::join(quoted, " "));
}

std::string_view FlagName(std::string_view word) { return word.substr(0, word.find('=')); }

absl::Status ToolError(const Subprocess& call, const SubprocessResult& result) {
  // gcloud's progress and advice come before its error.
  std::string_view text = result.err;
  if (const size_t error = text.find("ERROR: "); error != std::string_view::npos) {
    text.remove_prefix(error + std::string_view("ERROR: ").size());
  }
  std::string said = ToPrintable(fmt::format("{}", fmt::join(Split(text, " \t\r\n"), " ")));
  if (said.empty()) said = fmt::format("it ended with status {}", result.exit_status);

  const std::string lower = ToLower(said);
  const auto* const symptom = std::ranges::find_if(
      kSymptoms, [&](const Symptom& each) { return lower.find(each.words) != std::string::npos; });
  return {symptom == kSymptoms.end() ? absl::StatusCode::kUnknown : symptom->code,
          call.arguments[0] + ": " + said};
}

Subprocess Tool::CallOf(Words arguments) const {
  return {.arguments = std::move(arguments),
          .contained = true,
          .timeout = std::chrono::minutes(2),
          .cancelled = options_.cancelled};
}

// NOT_FOUND is kept for what the tool did not find.
absl::Status Tool::Explained(const absl::Status& failure_to_run, const Subprocess& call) const {
  if (!absl::IsNotFound(failure_to_run)) return failure_to_run;
  return absl::UnimplementedError(call.arguments[0] + " is not installed. " + remedy_);
}

absl::StatusOr<SubprocessResult> Tool::Try(const Subprocess& call) const {
  options_.TraceCommand(call);
  absl::StatusOr<SubprocessResult> result = RunSubprocess(call);
  if (!result.ok()) return Explained(result.status(), call);
  options_.TraceOutput(result->out);
  options_.TraceOutput(result->err);
  return result;
}

absl::StatusOr<std::string> Tool::Run(const Subprocess& call) const {
  FP_ASSIGN_OR_RETURN(SubprocessResult result, Try(call));
  if (result.exit_status != 0) return ToolError(call, result);
  return std::move(result.out);
}

absl::StatusOr<std::unique_ptr<ChildProcess>> Tool::Start(const Subprocess& call) const {
  options_.TraceCommand(call);
  absl::StatusOr<std::unique_ptr<ChildProcess>> child = ChildProcess::Start(call);
  if (!child.ok()) return Explained(child.status(), call);
  return child;
}

Gcloud::Gcloud(ToolOptions options)
    : Tool(std::move(options), "Install the Google Cloud CLI, and run `gcloud auth login`") {}

Subprocess Gcloud::Call(Words words) const {
  words.insert(words.begin(), "gcloud");
  if (!options().project.empty()) words.push_back("--project=" + options().project);
  Subprocess call = CallOf(std::move(words));
  call.environment = {{"CLOUDSDK_CORE_DISABLE_PROMPTS", "true"},
                      {"CLOUDSDK_COMPUTE_ALLOW_PARTIAL_ERROR", "false"}};
  return call;
}

Subprocess Gcloud::SshCall(Words words, const Words& ssh_arguments) const {
  if (options().tunnel_through_iap) words.emplace_back("--tunnel-through-iap");
  if (options().internal_ip) words.emplace_back("--internal-ip");
  Subprocess call = Call(std::move(words));
  Words& all = call.arguments;
  if (options().use_ssh_proxy || !ssh_arguments.empty()) all.emplace_back("--");
  if (options().use_ssh_proxy) all.emplace_back("-o ProxyCommand corp-ssh-helper %h %p");
  all.insert(all.end(), ssh_arguments.begin(), ssh_arguments.end());
  return call;
}

Kubectl::Kubectl(ToolOptions options)
    : Tool(std::move(options), "Install it, and give it a context for the cluster") {}

Subprocess Kubectl::Call(const Words& words) const {
  Words all = {"kubectl"};
  if (!options().context.empty()) all.push_back("--context=" + options().context);
  if (!options().kube_namespace.empty()) all.push_back("--namespace=" + options().kube_namespace);
  all.insert(all.end(), words.begin(), words.end());
  return CallOf(std::move(all));
}

}  // namespace fleetprof

#include "deploy/kubernetes/cluster.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

#include "base/text.h"

namespace fleetprof::deploy::kubernetes {
namespace {

using namespace std::chrono_literals;

ProviderContext WithNamespace(ProviderContext context, const std::string& kube_namespace) {
  context.tools.kube_namespace = kube_namespace;
  return context;
}

// kubectl logs each failed attempt at discovery, in a line such as "E1225 12:00:00 ...", and then
// complains of each object or kind in the same words.
std::string FirstComplaint(const std::string& printed) {
  std::string kept;
  bool complained = false;
  for (const std::string_view line : Split(printed, "\n")) {
    if (line.starts_with('E') && line.find_first_not_of("0123456789", 1) == 5) continue;
    if (line.starts_with("Error from server") && std::exchange(complained, true)) break;
    kept.append(line).append("\n");
  }
  return kept.empty() ? printed : kept;
}

std::string_view RemedyFor(const absl::Status& failure) {
  if (absl::IsPermissionDenied(failure)) {
    return "Ask the cluster's administrator for that right, or choose another --namespace";
  }
  if (absl::IsUnauthenticated(failure)) {
    return "Log in again; on GKE, `gcloud container clusters get-credentials CLUSTER` does that";
  }
  if (absl::IsResourceExhausted(failure)) return "Raise that quota, or choose another --namespace";
  if (absl::IsUnknown(failure) || absl::IsDeadlineExceeded(failure)) {
    return "`kubectl cluster-info` shows whether the cluster answers; --context chooses another";
  }
  return "";
}

}  // namespace

Cluster::Cluster(ProviderContext context, const std::string& kube_namespace)
    : context_(WithNamespace(std::move(context), kube_namespace)), kubectl_(context_.tools) {}

Cluster Cluster::Chosen(const ProviderContext& context) {
  const std::string& name = context.tools.kube_namespace;
  return {context, name.empty() ? kUsualName : name};
}

Cluster Cluster::ForCleanUp() const {
  ProviderContext context = context_;
  context.tools.cancelled = nullptr;
  return {std::move(context), kube_namespace()};
}

void Cluster::Note(std::string_view lines) const {
  for (const std::string_view line : Split(lines, "\n")) context_.progress->PrintLine(line);
}

std::string Cluster::Typed(const Words& words) const {
  return CommandText(kubectl_.Call(words).arguments);
}

absl::StatusOr<std::string> Cluster::Run(const Subprocess& call) const {
  absl::StatusOr<SubprocessResult> result = kubectl_.Try(call);
  if (result.ok() && result->exit_status == 0) return std::move(result->out);
  if (result.ok()) result->err = FirstComplaint(result->err);
  const absl::Status failure = result.ok() ? ToolError(call, *result) : result.status();
  const std::string_view remedy = RemedyFor(failure);
  if (remedy.empty()) return failure;
  std::string cause = MessageOf(failure);
  if (!cause.ends_with('.') && !cause.ends_with('?')) cause += '.';
  return absl::Status(failure.code(), fmt::format("{} {}", cause, remedy));
}

absl::StatusOr<std::vector<JsonNode>> Cluster::Get(Words words) const {
  words.insert(words.begin(), "get");
  words.emplace_back("--output=json");
  FP_ASSIGN_OR_RETURN(const std::string text, Run(kubectl_.Call(words)));
  if (text.empty()) return std::vector<JsonNode>();
  const JsonNode found = JsonNode::Parse(text);
  if (!found.IsObject()) return absl::UnknownError("kubectl printed something other than JSON");
  return found["items"].IsArray() ? found["items"].Items() : std::vector{found};
}

absl::StatusOr<std::vector<JsonNode>> Cluster::Watch(const Words& words) const {
  const auto first = std::chrono::steady_clock::now();
  for (;;) {
    absl::StatusOr<std::vector<JsonNode>> found = Get(words);
    if (!absl::IsUnknown(found.status()) || std::chrono::steady_clock::now() - first > 30s) {
      return found;
    }
    FP_RETURN_IF_ERROR(Pause(first));
  }
}

absl::StatusOr<KubectlContext> Cluster::CurrentContext() const {
  FP_ASSIGN_OR_RETURN(const std::string text,
                      Run(In("").kubectl_.Call(
                          {"config", "view", "--minify", "--output=jsonpath={.contexts[0]}"})));
  const JsonNode context = JsonNode::Parse(text)["context"];
  return KubectlContext{context["cluster"].Text(), context["namespace"].Text("default")};
}

bool Cluster::IsGke(const KubectlContext& current) const {
  if (current.cluster.starts_with("gke_")) return true;
  const std::string text = Run(kubectl_.Call({"version", "--output=json"})).value_or("");
  const std::string version = JsonNode::Parse(text)["serverVersion"]["gitVersion"].Text();
  return version.find("-gke.") != std::string::npos;
}

absl::StatusOr<std::string> Cluster::Create(const std::string& manifests) const {
  Subprocess call = kubectl_.Call({"create", "--filename=-", "--output=jsonpath={.metadata.uid}"});
  if (context_.dry_run) {
    context_.show_plan(manifests);
    return "UID";
  }
  call.input = manifests;
  return Run(call);
}

absl::Status Cluster::Change(const Words& words) const {
  if (!context_.dry_run) return Run(kubectl_.Call(words)).status();
  context_.show_plan(Typed(words));
  return absl::OkStatus();
}

// Who may not look cannot make it either, and may well have been given one.
absl::StatusOr<bool> Cluster::Lacks(const std::string& kind, const std::string& name) const {
  const absl::StatusOr<std::vector<JsonNode>> found = Get({kind, name, "--ignore-not-found"});
  if (absl::IsPermissionDenied(found.status())) return false;
  FP_RETURN_IF_ERROR(found.status());
  return found->empty();
}

absl::Status Cluster::EnsureAccount(const std::string& name) const {
  const auto make = [&](const std::string& kind, const std::string& made) {
    const absl::Status status = Change({"create", kind, made});
    if (status.ok() && !context_.dry_run) Note(fmt::format("Created the {} {}.", kind, made));
    return absl::IsAlreadyExists(status) ? absl::OkStatus() : status;
  };
  FP_ASSIGN_OR_RETURN(const bool lacks_account, Lacks("serviceaccount", name));
  if (!lacks_account) return absl::OkStatus();
  FP_ASSIGN_OR_RETURN(const bool lacks_namespace, Lacks("namespace", kube_namespace()));
  if (lacks_namespace) FP_RETURN_IF_ERROR(make("namespace", kube_namespace()));
  return make("serviceaccount", name);
}

absl::Status Cluster::Pause(std::chrono::steady_clock::time_point since) const {
  const auto now = std::chrono::steady_clock::now();
  const auto until =
      now + std::clamp<std::chrono::steady_clock::duration>((now - since) / 10, 300ms, 3s);
  while (!context_.interrupted()) {
    if (std::chrono::steady_clock::now() >= until) return absl::OkStatus();
    std::this_thread::sleep_for(50ms);
  }
  return absl::CancelledError("interrupted");
}

}  // namespace fleetprof::deploy::kubernetes

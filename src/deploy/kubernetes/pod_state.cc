#include "deploy/kubernetes/pod_state.h"

#include <fmt/format.h>

#include "base/text.h"

namespace fleetprof::deploy::kubernetes {
namespace {

// From here on, a status stands for a signal.
constexpr int kSignalled = 128;

std::string OneLine(std::string_view text) {
  std::string line = ToPrintable(fmt::format("{}", fmt::join(Split(text, "\r\n"), " ")));
  while (line.ends_with('.') || line.ends_with(' ')) line.pop_back();
  return line;
}

// A container that is started again keeps its end as its last state.
JsonNode LastEnd(const JsonNode& container) {
  const JsonNode now = container["state"]["terminated"];
  return now.exists() ? now : container["lastState"]["terminated"];
}

std::string Describe(const JsonNode& end) {
  if (end["reason"].Text() == "OOMKilled") {
    return "it ran out of memory. Give it more with --pod-memory";
  }
  constexpr std::string_view kOwnPrefix = "fleetprof: ";
  std::string said = OneLine(end["message"].Text());
  if (said.starts_with(kOwnPrefix)) said.erase(0, kOwnPrefix.size());
  return said.empty() ? fmt::format("it ended with status {}", end["exitCode"].Count().value_or(0))
                      : said;
}

void ReadWaiting(const JsonNode& waiting, PodState& state) {
  const std::string reason = waiting["reason"].Text();
  const std::string message = OneLine(waiting["message"].Text(reason));
  if (reason == "ImagePullBackOff" || reason == "InvalidImageName") {
    state.fault = absl::FailedPreconditionError(fmt::format(
        "the cluster cannot pull the image: {}. Name one that it can, with --image if that holds "
        "fleetprof and otherwise with --base-image",
        message));
  } else if (reason == "ErrImagePull" || reason.starts_with("CreateContainer")) {
    state.obstacle = message;
  }
}

void ReadInitContainer(const JsonNode& container, PodState& state) {
  const std::string name = container["name"].Text();
  const JsonNode end = LastEnd(container);
  const int64_t status = end["exitCode"].Count().value_or(0);
  if (status > 0 && status < kSignalled) state.fault = absl::UnknownError(Describe(end));
  if (status >= kSignalled) state.obstacle = fmt::format("{}: {}", name, Describe(end));
  if (name == kRegisterContainer && end.exists() && status == 0) {
    state.url = OneLine(end["message"].Text());
  }
  if (name == kFetchContainer && container["state"]["running"].exists()) {
    state.stage = "downloading the program";
  }
}

void ReadMainContainer(const JsonNode& container, PodState& state) {
  const JsonNode end = LastEnd(container);
  state.started = end.exists() || container["state"]["running"].exists();
  if (state.started) state.stage = "starting";
  if (!end.exists()) return;
  state.exit_status = static_cast<int>(end["exitCode"].Count().value_or(0));
  state.ending = Describe(end);
}

}  // namespace

JsonNode ConditionOf(const JsonNode& object, std::string_view type) {
  for (const JsonNode& condition : object["status"]["conditions"].Items()) {
    if (condition["type"].Text() == type) return condition;
  }
  return {};
}

PodState ReadPodState(const JsonNode& pod) {
  const JsonNode status = pod["status"];
  const std::string phase = status["phase"].Text();
  PodState state{
      .name = pod["metadata"]["name"].Text(),
      .ready = ConditionOf(pod, "Ready")["status"].Text() == "True" &&
               !pod["metadata"]["deletionTimestamp"].exists(),
      .over = phase == "Failed" || phase == "Succeeded",
      .stage = pod["spec"]["nodeName"].exists() ? "pulling the image" : "waiting for a node"};
  if (const JsonNode scheduled = ConditionOf(pod, "PodScheduled");
      scheduled["reason"].Text() == "Unschedulable") {
    state.obstacle = fmt::format("no node has room: {}. Add a node, or ask for less --pod-memory",
                                 OneLine(scheduled["message"].Text()));
  }
  for (const JsonNode& container : status["initContainerStatuses"].Items()) {
    ReadWaiting(container["state"]["waiting"], state);
    ReadInitContainer(container, state);
  }
  for (const JsonNode& container : status["containerStatuses"].Items()) {
    ReadWaiting(container["state"]["waiting"], state);
    if (container["name"].Text() == kMainContainer) ReadMainContainer(container, state);
  }
  // As after an eviction.
  if (state.over && status["message"].exists()) state.ending = OneLine(status["message"].Text());
  return state;
}

absl::Status RefusalOfPod(const std::string& message) {
  const auto says = [&](std::string_view words) {
    return message.find(words) != std::string::npos;
  };
  const std::string refused = "the cluster refuses the pod: " + OneLine(message);
  if (says("exceeded quota")) {
    return absl::ResourceExhaustedError(
        refused + ". Raise that quota, ask for less --pod-memory, or choose another --namespace");
  }
  // A quota or an account that is new takes a moment to be known.
  if (says("status unknown for quota") || says("error looking up service account") ||
      !(says("forbidden") || says("denied"))) {
    return absl::OkStatus();
  }
  return absl::PermissionDeniedError(
      refused + ". Ask the cluster's administrator, or choose another --namespace");
}

}  // namespace fleetprof::deploy::kubernetes

#include "deploy/kubernetes/records.h"

#include <fmt/core.h>

#include "base/text.h"
#include "deploy/kubernetes/pod_state.h"

namespace fleetprof::deploy::kubernetes {
namespace {

std::string LabelOf(const JsonNode& object, const std::string& name) {
  return object["metadata"]["labels"][name].Text();
}

std::string StatusOf(const JsonNode& deployment) {
  if (deployment["status"]["readyReplicas"].Count().value_or(0) > 0) return "running";
  if (deployment["spec"]["replicas"].Count() == 0) return "stopped";
  const bool stuck = ConditionOf(deployment, "Progressing")["status"].Text() == "False" ||
                     ConditionOf(deployment, "ReplicaFailure")["status"].Text() == "True";
  return stuck ? "failed" : "starting";
}

uint16_t PortOf(const JsonNode& deployment) {
  for (const JsonNode& container : deployment["spec"]["template"]["spec"]["containers"].Items()) {
    for (const JsonNode& port : container["ports"].Items()) {
      if (const auto number = port["containerPort"].Count()) return static_cast<uint16_t>(*number);
    }
  }
  return 0;
}

Record RecordOf(const JsonNode& service) {
  const JsonNode notes = service["metadata"]["annotations"];
  Record record{.instance = {.platform = Platform::kKubernetes,
                             .name = LabelOf(service, "instance"),
                             .log_directory = notes[kDirectoryAnnotation].Text(),
                             .url = notes[kUrlAnnotation].Text(),
                             .zone = LabelOf(service, "zone"),
                             .status = "failed",
                             .made_by_xprofiler = !notes[kFormatAnnotation].exists()},
                .kube_namespace = service["metadata"]["namespace"].Text(),
                .id = LabelOf(service, kIdLabel),
                .format = notes[kFormatAnnotation].Text(kFormat)};
  std::string& directory = record.instance.log_directory;
  while (directory.ends_with('/')) directory.pop_back();
  const std::string namespaces = notes[kCaptureAnnotation].Text();
  for (const std::string_view name : Split(namespaces, ",")) {
    record.capture_namespaces.emplace_back(name);
  }
  return record;
}

void AddParts(std::span<const JsonNode> objects, Record& record) {
  Instance& instance = record.instance;
  bool crashes = false;
  for (const JsonNode& object : objects) {
    if (LabelOf(object, "instance") != instance.name || LabelOf(object, kIdLabel) != record.id ||
        object["metadata"]["namespace"].Text() != record.kube_namespace) {
      continue;
    }
    const std::string kind = object["kind"].Text();
    if (kind == "Deployment" &&
        object["metadata"]["name"].Text() == ViewerDeployment(instance.name)) {
      instance.status = StatusOf(object);
      record.port = PortOf(object);
    } else if (kind == "Pod") {
      const PodState pod = ReadPodState(object);
      // A proxy's pod that was replaced has registered anew, and the annotation is out of date.
      if (pod.ready && !pod.url.empty()) instance.url = pod.url;
      crashes |= LabelOf(object, "role") == kViewerRole && !pod.over &&
                 (!pod.fault.ok() || pod.exit_status.value_or(0) != 0);
    }
  }
  if (crashes && instance.status == "starting") instance.status = "failed";
}

}  // namespace

std::vector<Record> ReadRecords(std::span<const JsonNode> objects) {
  std::vector<Record> records;
  for (const JsonNode& object : objects) {
    if (object["kind"].Text() != "Service" || LabelOf(object, "role") != kRecordRole ||
        LabelOf(object, "instance").empty()) {
      continue;
    }
    AddParts(objects, records.emplace_back(RecordOf(object)));
  }
  return records;
}

absl::StatusOr<std::vector<Record>> FindRecords(const Cluster& cluster, const Words& scope) {
  Words words = {"services,deployments,pods", fmt::format("--selector=app={}", kAppLabel)};
  words.insert(words.end(), scope.begin(), scope.end());
  FP_ASSIGN_OR_RETURN(const std::vector<JsonNode> objects, cluster.Get(words));
  return ReadRecords(objects);
}

absl::Status RemoveInstance(const Cluster& cluster, const Record& record) {
  const Instance& instance = record.instance;
  if (record.format != kFormat) {
    return absl::FailedPreconditionError(
        fmt::format("a later fleetprof made {}, so delete it with that one", instance.name));
  }
  const std::string selector = fmt::format(
      "--selector=app={},instance={},{}", kAppLabel, instance.name,
      record.id.empty() ? fmt::format("!{}", kIdLabel) : fmt::format("{}={}", kIdLabel, record.id));
  const Cluster home = cluster.In(record.kube_namespace);
  // What the Service owns would go with it, but only later, and then the name is not yet free.
  FP_RETURN_IF_ERROR(
      home.Change({"delete", "deployments,horizontalpodautoscalers", selector, "--wait=false"}));
  for (const std::string& other : record.capture_namespaces) {
    const absl::Status removed =
        cluster.In(other).Change({"delete", "rolebindings,roles",
                                  RightsName(instance.name, record.id), "--ignore-not-found"});
    if (absl::IsCancelled(removed)) return removed;
    if (removed.ok()) continue;
    cluster.Note(
        fmt::format("Its right to list the pods of {} remains: {}", other, MessageOf(removed)));
  }
  return home.Change({"delete", "services", selector, "--wait=false"});
}

}  // namespace fleetprof::deploy::kubernetes

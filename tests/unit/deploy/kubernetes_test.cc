// States that the kubelet's stand-in does not produce.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include "deploy/kubernetes/pod_state.h"
#include "deploy/kubernetes/records.h"

namespace fleetprof::deploy::kubernetes {
namespace {

using ::testing::HasSubstr;

PodState StateOf(std::string_view status) {
  return ReadPodState(JsonNode::Parse(fmt::format(R"({{"status": {}}})", status)));
}

JsonNode ObjectOf(std::string_view kind, std::string_view name, std::string_view role,
                  std::string_view rest, std::string_view kube_namespace = "home") {
  return JsonNode::Parse(fmt::format(
      R"({{"kind": "{}", {}, "metadata": {{"name": "{}", "namespace": "{}",
          "labels": {{"instance": "i", "role": "{}"}}, "annotations": {{"proxy-url": "old"}}}}}})",
      kind, rest, name, kube_namespace, role));
}

Instance InstanceWith(std::vector<JsonNode> objects) {
  objects.push_back(ObjectOf("Service", "i", kRecordRole, R"("spec": {})"));
  return ReadRecords(objects).at(0).instance;
}

TEST(PodState, RunningOutOfMemoryNamesTheFlag) {
  const PodState pod = StateOf(R"({"containerStatuses": [{"name": "fleetprof",
      "state": {"waiting": {"reason": "CrashLoopBackOff"}},
      "lastState": {"terminated": {"exitCode": 137, "reason": "OOMKilled"}}}]})");
  EXPECT_EQ(pod.exit_status, 137);
  EXPECT_THAT(pod.ending, HasSubstr("--pod-memory"));
}

TEST(PodState, AnEvictionDuringTheFetchIsNoFault) {
  const PodState pod = StateOf(R"({"phase": "Failed", "message": "The node was low on memory.",
      "initContainerStatuses": [{"name": "fetch", "state": {"terminated": {"exitCode": 143}}}]})");
  EXPECT_TRUE(pod.fault.ok());
  EXPECT_TRUE(pod.over);
  EXPECT_EQ(pod.ending, "The node was low on memory");
}

TEST(PodState, ASidecarsEndIsNotTheProgramsEnd) {
  const PodState pod = StateOf(R"({"containerStatuses": [
      {"name": "fleetprof", "state": {"running": {}}},
      {"name": "mesh", "state": {"terminated": {"exitCode": 1}}}]})");
  EXPECT_TRUE(pod.started);
  EXPECT_EQ(pod.exit_status, std::nullopt);
}

TEST(RefusalOfPod, WaitsOnlyForWhatPasses) {
  EXPECT_TRUE(RefusalOfPod("pods is forbidden: status unknown for quota: q").ok());
  EXPECT_TRUE(RefusalOfPod("pods is forbidden: error looking up service account a/b").ok());
  EXPECT_TRUE(RefusalOfPod("failed calling webhook: connection refused").ok());
  EXPECT_TRUE(
      absl::IsPermissionDenied(RefusalOfPod(R"(admission webhook "w" denied the request)")));
}

TEST(Records, TheUrlIsThatOfTheProxysReadyPod) {
  constexpr const char* kStatus = R"("status": {"conditions": [{"type": "Ready", "status": "True"}],
      "initContainerStatuses": [{"name": "register",
          "state": {"terminated": {"exitCode": 0, "message": "https://new"}}}]})";
  EXPECT_EQ(InstanceWith({ObjectOf("Pod", "p", kProxyRole, kStatus)}).url, "https://new");
  EXPECT_EQ(InstanceWith({ObjectOf("Pod", "p", kProxyRole, kStatus, "elsewhere")}).url, "old");
}

TEST(Records, AViewerThatCrashesHasFailed) {
  const JsonNode deployment = ObjectOf("Deployment", "i-tb", "", R"("spec": {"replicas": 1})");
  const JsonNode crashed = ObjectOf("Pod", "p", kViewerRole, R"("status": {"containerStatuses":
      [{"name": "fleetprof", "lastState": {"terminated": {"exitCode": 1}}}]})");
  EXPECT_EQ(InstanceWith({deployment}).status, "starting");
  EXPECT_EQ(InstanceWith({deployment, crashed}).status, "failed");
  EXPECT_EQ(InstanceWith({}).status, "failed");
}

}  // namespace
}  // namespace fleetprof::deploy::kubernetes

#include "deploy/kubernetes/manifest.h"

#include <absl/strings/str_replace.h>

#include <utility>

#include "deploy/kubernetes/pod_state.h"

namespace fleetprof::deploy::kubernetes {
namespace {

constexpr const char* kBundleFolder = "/fleetprof";
constexpr int kUnprivilegedId = 65532;

Manifest Mount(std::string_view volume, std::string_view path, bool read_only) {
  return {{"name", volume}, {"mountPath", path}, {"readOnly", read_only}};
}

Manifest Container(const Workload& workload, std::string_view name, const Words& command,
                   const Resources& resources) {
  Manifest container = {
      {"name", name},
      {"image", workload.bundle ? workload.base_image : workload.image},
      {"command", Verbatim(command)},
      {"env",
       {{{"name", "HOME"}, {"value", kScratchFolder}},
        {{"name", "XDG_CACHE_HOME"}, {"value", kScratchFolder}}}},
      {"resources",
       {{"requests", {{"cpu", resources.cpu}, {"memory", resources.memory}}},
        {"limits", {{"cpu", resources.most_cpu}, {"memory", resources.memory}}}}},
      {"securityContext",
       {{"allowPrivilegeEscalation", false},
        {"readOnlyRootFilesystem", true},
        {"capabilities", {{"drop", Words{"ALL"}}}}}},
      // The pod's status then tells why it failed, also to those who may not read logs.
      {"terminationMessagePolicy", "FallbackToLogsOnError"},
      {"volumeMounts", Manifest::array({Mount("scratch", kScratchFolder, false)})}};
  if (workload.bundle) {
    container["volumeMounts"].push_back(Mount("program", kBundleFolder, name != kFetchContainer));
  }
  return container;
}

Manifest FetchContainer(const Workload& workload, const hosting::StagedBundle& bundle) {
  Manifest container =
      Container(workload, kFetchContainer, {"bash", "-c", std::string(hosting::FetchScript())},
                {"100m", "1", "256Mi"});
  for (const auto& [name, value] : hosting::FetchEnvironment(bundle, kBundleFolder)) {
    container["env"].push_back({{"name", name}, {"value", Verbatim({value}).front()}});
  }
  return container;
}

Manifest EmptyFolder(std::string_view volume) {
  return {{"name", volume}, {"emptyDir", Manifest::object()}};
}

}  // namespace

Manifest OwnerReference(std::string_view api_version, std::string_view kind,
                        const std::string& name, const std::string& uid) {
  return {{"apiVersion", api_version}, {"kind", kind}, {"name", name}, {"uid", uid}};
}

Manifest Object(std::string_view api_version, std::string_view kind, const ObjectName& name,
                const Manifest& body) {
  Manifest object = {
      {"apiVersion", api_version},
      {"kind", kind},
      {"metadata",
       {{"name", name.name}, {"namespace", name.kube_namespace}, {"labels", name.labels}}}};
  if (!name.owner.is_null()) object["metadata"]["ownerReferences"].push_back(name.owner);
  object.update(body);
  return object;
}

std::string ManifestText(std::initializer_list<Manifest> objects) {
  std::string text;
  for (const Manifest& object : objects) text += object.dump(2, ' ', /*ensure_ascii=*/true) + "\n";
  return text;
}

Words Verbatim(Words words) {
  for (std::string& word : words) word = absl::StrReplaceAll(word, {{"$", "$$"}});
  return words;
}

std::string ProgramPath(const Workload& workload) {
  return workload.bundle ? hosting::ProgramIn(kBundleFolder)
                         : std::string(hosting::kProgramInImage);
}

Manifest ProgramContainer(const Workload& workload, std::string_view name, const Words& arguments,
                          const Resources& resources) {
  Manifest container = Container(workload, name, {ProgramPath(workload)}, resources);
  container["args"] = Verbatim(arguments);
  return container;
}

Manifest PodTemplate(const Workload& workload, const Labels& labels, const Manifest& container) {
  Manifest spec = {{"serviceAccountName", workload.service_account},
                   {"enableServiceLinks", false},
                   {"securityContext",
                    {{"runAsNonRoot", true},
                     {"runAsUser", kUnprivilegedId},
                     {"runAsGroup", kUnprivilegedId},
                     {"fsGroup", kUnprivilegedId},
                     {"seccompProfile", {{"type", "RuntimeDefault"}}}}},
                   {"nodeSelector", {{"kubernetes.io/os", "linux"}}},
                   {"volumes", Manifest::array({EmptyFolder("scratch")})},
                   {"containers", Manifest::array({container})}};
  if (workload.bundle) {
    spec["nodeSelector"]["kubernetes.io/arch"] = hosting::BundleArchitecture();
    spec["volumes"].push_back(EmptyFolder("program"));
    spec["initContainers"].push_back(FetchContainer(workload, *workload.bundle));
  }
  return {{"metadata", {{"labels", labels}}}, {"spec", std::move(spec)}};
}

Manifest Deployment(const ObjectName& name, const Manifest& pod) {
  return Object(
      "apps/v1", "Deployment", name,
      {{"spec", {{"selector", {{"matchLabels", pod["metadata"]["labels"]}}}, {"template", pod}}}});
}

std::string PodListingRights(const ObjectName& name, const std::string& account_namespace,
                             const std::string& account) {
  constexpr const char* kVersion = "rbac.authorization.k8s.io/v1";
  const Manifest rule = {
      {"apiGroups", Words{""}}, {"resources", Words{"pods"}}, {"verbs", Words{"get", "list"}}};
  const Manifest subject = {
      {"kind", "ServiceAccount"}, {"namespace", account_namespace}, {"name", account}};
  return ManifestText({Object(kVersion, "Role", name, {{"rules", Manifest::array({rule})}}),
                       Object(kVersion, "RoleBinding", name,
                              {{"roleRef", {{"kind", "Role"}, {"name", name.name}}},
                               {"subjects", Manifest::array({subject})}})});
}

}  // namespace fleetprof::deploy::kubernetes

// The parts that the manifests of viewers and Jobs are made of.
#pragma once

#include <initializer_list>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "deploy/kubernetes/workload.h"

namespace fleetprof::deploy::kubernetes {

using Manifest = nlohmann::ordered_json;
using Labels = std::map<std::string, std::string>;

// The only folder that a container may write to. All containers of a pod share it.
inline constexpr const char* kScratchFolder = "/tmp";

struct ObjectName {
  std::string kube_namespace;
  std::string name;
  Labels labels;
  Manifest owner;  // From OwnerReference, or null.
};

// Kubernetes deletes an object once its owner, which is in the same namespace, has gone.
Manifest OwnerReference(std::string_view api_version, std::string_view kind,
                        const std::string& name, const std::string& uid);

// `body` holds its other keys, such as "spec".
Manifest Object(std::string_view api_version, std::string_view kind, const ObjectName& name,
                const Manifest& body);

// As Cluster::Create takes them.
std::string ManifestText(std::initializer_list<Manifest> objects);

// Words that reach a container as they are. Kubernetes would expand $(NAME) and $$ in them.
Words Verbatim(Words words);

std::string ProgramPath(const Workload& workload);

struct Resources {
  std::string cpu;
  std::string most_cpu;
  std::string memory;
};

// Runs the workload's program. It meets Kubernetes' "restricted" Pod Security Standard.
Manifest ProgramContainer(const Workload& workload, std::string_view name, const Words& arguments,
                          const Resources& resources);

// A pod of that one container, after one that fetches the bundle if there is one.
Manifest PodTemplate(const Workload& workload, const Labels& labels, const Manifest& container);

// Of one replica.
Manifest Deployment(const ObjectName& name, const Manifest& pod);

// A Role and a RoleBinding that let the account list the pods of `name`'s namespace.
std::string PodListingRights(const ObjectName& name, const std::string& account_namespace,
                             const std::string& account);

}  // namespace fleetprof::deploy::kubernetes

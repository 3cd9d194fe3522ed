#include "deploy/kubernetes/kubernetes_provider.h"

#include <fmt/core.h>

#include <utility>

#include "deploy/kubernetes/records.h"
#include "deploy/kubernetes/viewer_creation.h"
#include "store/schemes/store_for.h"

namespace fleetprof::deploy {
namespace kubernetes {
namespace {

class KubernetesProvider final : public Provider {
 public:
  explicit KubernetesProvider(const ProviderContext& context)
      : context_(context), cluster_(Cluster::Chosen(context)) {}

  absl::Status Check(const CreateRequest& request) override {
    Words unused;
    FP_RETURN_IF_ERROR(PlanViewer(request, context_, unused).status());
    for (const std::string& sentence : unused) cluster_.Note(sentence);
    // With an image, only the pods need access.
    if (!request.image.empty()) return absl::OkStatus();
    const Location& directory = request.log_directory;
    return StoreFor(directory).List(directory, {}, [](const ListPage&) { return false; });
  }

  absl::StatusOr<std::vector<Instance>> List(const ListRequest&) override {
    if (context_.command != ProviderContext::Command::kCreate) {
      for (const std::string& extra : context_.extras) {
        cluster_.Note(fmt::format("{} has no effect with --gke.", FlagName(extra)));
      }
    }
    FP_ASSIGN_OR_RETURN(records_, Find());
    std::vector<Instance> instances;
    instances.reserve(records_.size());
    for (const Record& record : records_) instances.push_back(record.instance);
    return instances;
  }

  absl::StatusOr<Instance> Create(const CreateRequest& request) override {
    Words unused;
    FP_ASSIGN_OR_RETURN(ViewerPlan plan, PlanViewer(request, context_, unused));
    return CreateViewer(std::move(plan), request, context_);
  }

  absl::StatusOr<TunnelCommand> Forward(const Instance& instance,
                                        const ConnectRequest& request) override {
    FP_ASSIGN_OR_RETURN(const Record record, RecordOf(instance));
    const Cluster home = cluster_.In(record.kube_namespace);
    const std::string look =
        home.Typed({"describe", "deployments,pods", "--selector=instance=" + instance.name});
    if (instance.status != "running") {
      return absl::FailedPreconditionError(
          fmt::format("{} has no pod that is ready: its status is {}. `{}` shows why",
                      instance.name, instance.status, look));
    }
    const uint16_t port = request.host_port.value_or(record.port > 0 ? record.port : kUsualPodPort);
    return TunnelCommand{
        home.kubectl().Call({"port-forward", "--address=127.0.0.1",
                             "deployment/" + ViewerDeployment(instance.name),
                             fmt::format("{}:{}", request.port, port)}),
        fmt::format("A tunnel needs the right to create pods/portforward, and a viewer on port {} "
                    "(--host-port names another). "
                    "`{}` shows its state",
                    port, look)};
  }

  absl::Status Delete(std::span<const Instance> instances) override {
    std::vector<Record> records;
    for (const Instance& instance : instances) {
      FP_ASSIGN_OR_RETURN(records.emplace_back(), RecordOf(instance));
    }
    for (size_t i = 0; i < records.size(); ++i) {
      const std::string& name = records[i].instance.name;
      context_.progress->Update("Deleting " + name);
      const absl::Status removed = RemoveInstance(cluster_, records[i]);
      if (removed.ok()) continue;
      for (const Instance& gone : instances.first(i)) cluster_.Note("Deleted " + gone.name + ".");
      return WithContext("cannot delete " + name, removed);
    }
    return absl::OkStatus();
  }

 private:
  absl::StatusOr<std::vector<Record>> Find() const {
    if (!context_.tools.kube_namespace.empty()) return FindRecords(cluster_, {});
    absl::StatusOr<std::vector<Record>> found = FindRecords(cluster_, {"--all-namespaces"});
    if (!absl::IsPermissionDenied(found.status())) return found;
    found = FindRecords(cluster_, {});
    if (found.ok() && context_.command != ProviderContext::Command::kCreate) {
      cluster_.Note(fmt::format(
          "You may not list all namespaces, so this is {} alone; --namespace chooses another.",
          kUsualName));
    }
    return found;
  }

  absl::StatusOr<Record> RecordOf(const Instance& instance) const {
    const Record* found = nullptr;
    for (const Record& record : records_) {
      if (record.instance.name != instance.name || record.instance.zone != instance.zone ||
          record.instance.log_directory != instance.log_directory) {
        continue;
      }
      if (found != nullptr) {
        return absl::InvalidArgumentError(
            fmt::format("both {} and {} have an instance called {}. Choose with --namespace",
                        found->kube_namespace, record.kube_namespace, instance.name));
      }
      found = &record;
    }
    if (found == nullptr) return absl::NotFoundError(instance.name + " was not listed");
    return *found;
  }

  const ProviderContext context_;
  const Cluster cluster_;
  std::vector<Record> records_;  // Of the last listing.
};

}  // namespace
}  // namespace kubernetes

std::unique_ptr<Provider> MakeKubernetesProvider(const ProviderContext& context) {
  return std::make_unique<kubernetes::KubernetesProvider>(context);
}

}  // namespace fleetprof::deploy

#include "deploy/kubernetes/workload.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/text.h"

namespace fleetprof::deploy::kubernetes {
namespace {

constexpr size_t kLongestName = 63;
constexpr std::string_view kDigits = "0123456789";

// Letters in lower case and digits, with any of `inside` between them.
bool IsWord(std::string_view text, std::string_view inside) {
  const auto plain = [](char c) { return (c >= 'a' && c <= 'z') || (c >= '0' && c <= '9'); };
  const auto allowed = [&](char c) { return plain(c) || inside.find(c) != std::string::npos; };
  return !text.empty() && text.size() <= kLongestName && plain(text.front()) &&
         plain(text.back()) && std::ranges::all_of(text, allowed);
}

std::string ProjectOf(const Cluster& cluster) {
  if (!cluster.context().tools.project.empty()) return cluster.context().tools.project;
  const std::string name = cluster.CurrentContext().value_or(KubectlContext()).cluster;
  const std::vector<std::string_view> parts = Split(name, "_");
  return parts.size() == 4 && parts[0] == "gke" ? std::string(parts[1]) : "PROJECT";
}

}  // namespace

absl::Status CheckName(std::string_view text) {
  if (IsWord(text, "-")) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("'{}' is no name for Kubernetes: use up to {} small letters, digits and dashes",
                  ToPrintable(text), kLongestName));
}

absl::Status CheckLabelValue(std::string_view text) {
  if (text.empty() || IsWord(ToLower(text), "-_.")) return absl::OkStatus();
  return absl::InvalidArgumentError(
      fmt::format("'{}' cannot be a label: use up to {} letters, digits, dashes and dots",
                  ToPrintable(text), kLongestName));
}

absl::Status CheckMemory(std::string_view text) {
  constexpr std::array<std::string_view, 6> kUnits = {"M", "Mi", "G", "Gi", "T", "Ti"};
  const size_t unit = std::min(text.find_first_not_of(kDigits), text.size());
  if (unit > 0 && text[0] != '0' && std::ranges::count(kUnits, text.substr(unit)) > 0) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      fmt::format("'{}' is not an amount of memory, such as 500Mi or 8Gi", ToPrintable(text)));
}

absl::Status CheckWorkload(const Workload& workload) {
  const std::string& directory = workload.directory.text();
  if (!workload.directory.InBucket()) {
    return absl::InvalidArgumentError(fmt::format(
        "{} is on this machine, where no pod can reach it. Give a directory in a bucket",
        ToPrintable(directory)));
  }
  if (ToValidUtf8(directory) != directory) {
    return absl::InvalidArgumentError(
        fmt::format("{} is not UTF-8, so no manifest can name it", ToPrintable(directory)));
  }
  if (!workload.image.empty()) return absl::OkStatus();
  return hosting::PlaceFor({}, workload.directory).status();
}

absl::Status StageProgram(Workload& workload, const Cluster& cluster) {
  if (!workload.image.empty()) return absl::OkStatus();
  cluster.context().progress->Update("Staging this program in the bucket");
  FP_ASSIGN_OR_RETURN(const hosting::Bundle bundle, hosting::MakeBundle());
  const auto stage = cluster.context().dry_run ? hosting::PlaceFor : hosting::StageBundle;
  FP_ASSIGN_OR_RETURN(workload.bundle, stage(bundle, workload.directory));
  return absl::OkStatus();
}

bool TellsOfRefusal(std::string_view output) {
  constexpr std::array<std::string_view, 3> kSigns = {
      "permission denied (HTTP", "access denied: ", "no credentials that work for "};
  return std::ranges::any_of(
      kSigns, [&](std::string_view sign) { return output.find(sign) != std::string_view::npos; });
}

std::string AccessAdvice(const Workload& workload, const Cluster& cluster) {
  const std::string bucket = workload.directory.WithKey("").text();
  const std::string account = cluster.kube_namespace() + "/" + workload.service_account;
  if (workload.directory.scheme() != Location::Scheme::kGcs) {
    return fmt::format("Give the service account {} a role that may read and write {}.", account,
                       bucket);
  }
  const std::string project = ProjectOf(cluster);
  const std::string email = fmt::format("fleetprof@{}.iam.gserviceaccount.com", project);
  return fmt::format(
      "With Workload Identity, these commands give {} the bucket. Run them, and try again:\n"
      "  {}\n  {}\n  {}\n  {}",
      account,
      CommandText(
          {"gcloud", "iam", "service-accounts", "create", "fleetprof", "--project=" + project}),
      CommandText({"gcloud", "storage", "buckets", "add-iam-policy-binding", bucket,
                   "--role=roles/storage.objectUser", "--member=serviceAccount:" + email}),
      CommandText({"gcloud", "iam", "service-accounts", "add-iam-policy-binding", email,
                   "--project=" + project, "--role=roles/iam.workloadIdentityUser",
                   fmt::format("--member=serviceAccount:{}.svc.id.goog[{}]", project, account)}),
      cluster.Typed({"annotate", "--overwrite", "serviceaccount", workload.service_account,
                     "iam.gke.io/gcp-service-account=" + email}));
}

}  // namespace fleetprof::deploy::kubernetes

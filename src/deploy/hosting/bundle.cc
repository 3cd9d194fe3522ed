#include "deploy/hosting/bundle.h"

#include <fmt/core.h>

#include <filesystem>

#include "deploy/hosting/archive.h"
#include "deploy/hosting/embedded.h"
#include "deploy/hosting/files.h"
#include "deploy/hosting/libraries.h"
#include "store/digests.h"
#include "store/schemes/store_for.h"

namespace fleetprof::hosting {
namespace {

constexpr const char* kFormat = "1\n";
constexpr const char* kProgramName = "libexec/fleetprof";
constexpr const char* kNoticesName = "NOTICES.txt";

// A package brings the notices of its libraries, which this machine's dpkg does not know.
std::string NoticesFor(const Libraries& libraries) {
  std::error_code ignored;
  const auto prefix =
      std::filesystem::canonical("/proc/self/exe", ignored).parent_path().parent_path();
  absl::StatusOr<std::string> packaged =
      ReadWholeFile(prefix / "share/doc/fleetprof" / kNoticesName);
  if (packaged.ok()) return *std::move(packaged);
  return std::string(embedded::kNotices) + NoticesOf(libraries);
}

absl::StatusOr<std::vector<ArchivedFile>> GatherFiles() {
  FP_ASSIGN_OR_RETURN(const Libraries libraries, NeededLibraries());
  std::vector<ArchivedFile> files = {{"FORMAT", kFormat},
                                     {"bin/fleetprof", std::string(embedded::kLauncher), true}};
  const auto copy = [&](std::string name, const std::string& path, bool executable) {
    FP_ASSIGN_OR_RETURN(std::string content, ReadWholeFile(path));
    files.push_back({std::move(name), std::move(content), executable});
    return absl::OkStatus();
  };
  if (const std::optional<std::string> root = RunningBundle()) {
    FP_RETURN_IF_ERROR(copy(kNoticesName, fmt::format("{}/{}", *root, kNoticesName), false));
    FP_RETURN_IF_ERROR(copy(kProgramName, fmt::format("{}/{}", *root, kProgramName), true));
  } else {
    files.push_back({kNoticesName, NoticesFor(libraries)});
    FP_RETURN_IF_ERROR(copy(kProgramName, "/proc/self/exe", true));
  }
  for (const auto& [name, path] : libraries) FP_RETURN_IF_ERROR(copy("lib/" + name, path, true));
  return files;
}

}  // namespace

absl::StatusOr<Bundle> MakeBundle() {
  const absl::StatusOr<std::vector<ArchivedFile>> files = GatherFiles();
  if (!files.ok()) return WithContext("cannot pack this program", files.status());
  Bundle bundle;
  FP_ASSIGN_OR_RETURN(bundle.archive, MakeArchive(*files));
  bundle.sha256 = ToHex(Sha256(bundle.archive));
  return bundle;
}

absl::StatusOr<StagedBundle> PlaceFor(const Bundle& bundle, const Location& log_directory) {
  if (log_directory.scheme() != Location::Scheme::kGcs) {
    return absl::InvalidArgumentError(fmt::format(
        "a hosted viewer fetches its program from the log directory's bucket, and {} is not in "
        "Google Cloud Storage. Give a gs:// directory, or in a cluster, an image with --image",
        log_directory.text()));
  }
  return StagedBundle{
      .object = log_directory.WithKey(fmt::format(".fleetprof/bundles/{}.tar.gz", bundle.sha256)),
      .sha256 = bundle.sha256};
}

absl::StatusOr<StagedBundle> StageBundle(const Bundle& bundle, const Location& log_directory) {
  FP_ASSIGN_OR_RETURN(StagedBundle staged, PlaceFor(bundle, log_directory));
  Store& store = StoreFor(staged.object);
  const absl::StatusOr<FileInfo> there = store.Stat(staged.object);
  if (there.ok() && there->size == bundle.archive.size()) return staged;
  absl::Status status = there.status();
  if (there.ok() || absl::IsNotFound(status)) {
    const std::string_view archive = bundle.archive;
    status = store.Write(staged.object, MemorySource({&archive, 1}),
                         there.ok() ? IfExists::kReplace : IfExists::kFail);
  }
  // Another `create` may have been quicker, with the same bytes.
  if (status.ok() || absl::IsAlreadyExists(status)) return staged;
  return WithContext("cannot stage the viewer", status);
}

std::string_view BundleArchitecture() {
#if defined(__x86_64__)
  return "amd64";
#elif defined(__aarch64__)
  return "arm64";
#else
#error "Name this architecture as Kubernetes does."
#endif
}

std::string_view FetchScript() { return embedded::kFetchScript; }

NamedValues FetchEnvironment(const StagedBundle& bundle, std::string_view folder) {
  return {{"FLEETPROF_BUNDLE", bundle.object.text()},
          {"FLEETPROF_BUNDLE_SHA256", bundle.sha256},
          {"FLEETPROF_FOLDER", std::string(folder)}};
}

std::string ProgramIn(std::string_view folder) { return fmt::format("{}/bin/fleetprof", folder); }

}  // namespace fleetprof::hosting

// This very program, packed to run on another Linux machine of the same architecture.
// docs/hosted-viewers.md gives the format.
#pragma once

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/status.h"
#include "store/location.h"

namespace fleetprof::hosting {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

struct Bundle {
  std::string archive;  // A .tar.gz. The same program and libraries give the same bytes.
  std::string sha256;   // Of the archive, in hex.
};

// Packs the running program and the libraries that it has loaded. It takes about a second.
absl::StatusOr<Bundle> MakeBundle();

struct StagedBundle {
  Location object;
  std::string sha256;
};

// Where `bundle` goes for that log directory. It sends nothing, so a dry run can use it.
// INVALID_ARGUMENT unless the directory is in Google Cloud Storage.
absl::StatusOr<StagedBundle> PlaceFor(const Bundle& bundle, const Location& log_directory);

// Stores it at that place, unless it is there already.
absl::StatusOr<StagedBundle> StageBundle(const Bundle& bundle, const Location& log_directory);

// What a bundle runs on, as Kubernetes' label kubernetes.io/arch names it: "amd64" or "arm64".
std::string_view BundleArchitecture();

// A bash script that downloads a staged bundle with the machine's or the pod's service account,
// verifies it and unpacks it. Its only inputs are those of FetchEnvironment, and
// STORAGE_EMULATOR_HOST and GCE_METADATA_HOST if they are set. It needs no root, and writes only
// under its folder. On failure its output is one line with the cause and the remedy, and it exits
// with status 77 if the bucket may not be read.
std::string_view FetchScript();

// Afterwards the program is at ProgramIn(folder).
NamedValues FetchEnvironment(const StagedBundle& bundle, std::string_view folder);
std::string ProgramIn(std::string_view folder);

}  // namespace fleetprof::hosting

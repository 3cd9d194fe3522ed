// The flags of `gcloud compute instances create`: our defaults, merged with the user's extras.
#pragma once

#include <string>

#include "capture/cloud/tools.h"
#include "deploy/hosting/bundle.h"

namespace fleetprof::deploy::compute {

struct VmDescription {
  std::string machine_type;
  std::string image;  // Empty for Debian 12.
  hosting::NamedValues labels;
  hosting::NamedValues metadata;
};

struct CreateFlags {
  Words flags;
  std::string input;  // For gcloud's standard input: the startup script.
  Words warnings;
};

// An extra replaces the default of its name. Labels and metadata are merged, and ours stay.
absl::StatusOr<CreateFlags> CreateFlagsFor(const VmDescription& vm, const Words& extras);

}  // namespace fleetprof::deploy::compute

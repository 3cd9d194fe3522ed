// Finds a job's VMs, or the workers of its TPUs.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/cloud/tools.h"
#include "capture/routes/host.h"

namespace fleetprof::routes {

enum class MachineKind { kTpu, kVm };

// One term of a selector: "key=value", "key!=value", "key" or "!key".
struct LabelTerm {
  std::string key;
  std::optional<std::string> value;
  bool negated = false;
};

// Commas separate the terms, and all must hold.
absl::StatusOr<std::vector<LabelTerm>> ParseLabelSelector(std::string_view selector);

// Reads one machine or an array of them, in gcloud's JSON. No terms select none. The workers of a
// TPU that has several are called NAME-w-0, NAME-w-1 and so on.
absl::StatusOr<std::vector<Resource>> ParseMachines(std::string_view json, MachineKind kind,
                                                    const std::vector<LabelTerm>& selector);

// Takes one gcloud call, however many machines there are. NOT_FOUND if a selector matches none.
absl::StatusOr<std::vector<Host>> FindMachines(const Gcloud& gcloud, const std::string& zone,
                                               MachineKind kind, const HostChoice& choice,
                                               const Notice& notice);

}  // namespace fleetprof::routes

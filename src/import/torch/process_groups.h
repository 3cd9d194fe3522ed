// Which ranks take part in a collective.
#pragma once

#include "import/torch/process_facts.h"
#include "model/collectives.h"

namespace fleetprof::torch {

// As far as a file tells.
struct GroupFacts {
  std::string name;  // The same on all its ranks; empty unless they are known.
  GroupLayout layout;
  std::vector<int64_t> ranks;
};

// From the arguments that NCCL's calls and kernels have.
GroupFacts StatedGroup(const EventKind& arguments, const Header& header,
                       std::optional<int64_t> world_size);

// For a call that names no group: those of several ranks that this rank is in, on its backend.
std::vector<GroupFacts> PossibleGroups(const Header& header, bool is_on_cpu);

// The two ends of a send within `group`.
GroupFacts PairIn(const GroupFacts& group, int64_t sender, int64_t receiver);

// "tp" for the name of a group that a DeviceMesh describes as "mesh_tp". Empty for any other.
std::string_view MeshAxisOf(std::string_view group_name);

}  // namespace fleetprof::torch

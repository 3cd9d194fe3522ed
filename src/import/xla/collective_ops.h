// What a collective op is, from its HLO or failing that from its name.
#pragma once

#include <absl/container/flat_hash_map.h>

#include "import/xla/hlo/collectives.h"
#include "model/collectives.h"
#include "model/tracks.h"

namespace fleetprof {

struct CollectiveOp {
  using Phase = hlo::Collective::Phase;

  std::string name;  // Of the half that starts it.
  Phase phase = Phase::kWhole;
  std::string kind;
  std::optional<uint64_t> bytes;
  GroupLayout groups;
  // Between slices, a call lasts from its send to the end of its receive. This is neither.
  bool is_aside = false;
  bool is_kernel = false;
};

using CollectiveOps = absl::flat_hash_map<const EventType*, CollectiveOp>;

// An entry for each type of collective that the tracks hold. If the HLO cannot be read, `status`
// says why, and the names serve instead.
CollectiveOps DescribeCollectiveOps(const Trace& trace, std::span<const LabelledTrack> tracks,
                                    absl::Status& status);

// Of no size if the groups are not known.
GroupLayout LayoutOf(const std::optional<hlo::ReplicaGroups>& groups);
// Of the groups at the front of `text`, in any form that ParseReplicaGroups takes.
GroupLayout LayoutOfText(std::string_view text);

// The bytes of the first tensor in TensorFlow's "(float[256,256];int32[])".
std::optional<uint64_t> TensorBytes(std::string_view shapes);

}  // namespace fleetprof

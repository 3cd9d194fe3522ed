// Which devices take part in a collective together.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "import/xla/hlo/message.h"

namespace fleetprof::hlo {

// Lists of ids. No list at all means one group of every device.
using ReplicaGroups = std::vector<Ints>;

// Expands any of these from the front of `text`; the first is also how source_target_pairs read:
//   {{0,2},{1,3}}
//   [2,2]<=[2,2]T(1,0)
//   mesh['a'=2,'b'=2], device_ids=([2,2]T(1,0)) {'a'}
// Nothing if it is malformed, or stands for more than 262,144 devices.
std::optional<ReplicaGroups> ParseReplicaGroups(std::string_view text);

// `text` up to the attribute that follows its groups.
std::string_view ReplicaGroupsIn(std::string_view text);

// The groups of an HloInstructionProto as XLA prints them, in the form in which they are stored.
std::string ReplicaGroupsText(Message instruction);

// "[4,2]T(1,0)": the numbers from 0 in that shape, transposed.
std::string IotaText(const Ints& dimensions, const Ints& permutation);

}  // namespace fleetprof::hlo

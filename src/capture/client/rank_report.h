// The part of a reply that only `fleetprof run` sends.
#pragma once

#include <span>
#include <string>

#include "base/status.h"
#include "fleetprof/profile_reply.h"

namespace fleetprof {

// `report` is a serialized RankReport, and `traces` has an entry for each of its ranks. DATA_LOSS
// otherwise. A rank that has no trace has a problem, and no two have the same name.
absl::StatusOr<RankTraces> DecodeRankReport(const std::string& report,
                                            std::span<const SharedBytes> traces);

// The traces of a reply of either kind, one after another.
SharedBytes TraceBytesOf(const ProfileReply& reply);

}  // namespace fleetprof

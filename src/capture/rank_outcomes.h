// From what became of a machine's ranks to what became of the host.
#pragma once

#include <cstdint>
#include <span>

#include "base/status.h"
#include "capture/capture.h"

namespace fleetprof {

// Fails if no rank is stored, and then names each with its problem. FailureOf classifies the error.
absl::StatusOr<uint64_t> StoredBytesOf(std::span<const RankOutcome> ranks);

// OK if all are stored and whole. Otherwise it names the rest, and FailureOf gives kIncomplete.
absl::Status ShortfallOf(std::span<const RankOutcome> ranks);

}  // namespace fleetprof

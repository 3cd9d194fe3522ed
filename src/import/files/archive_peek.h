// Whether an archive holds profiles, without reading a checkpoint or a dataset to find out.
#pragma once

#include "store/store.h"

namespace fleetprof {

enum class Peek : char { kHoldsProfiles, kHoldsNone, kCannotTell };

// False for a name such as model_best.pth.tar, and for any that is no archive's.
bool MayNameArchiveOfProfiles(std::string_view name);

// Goes by the names of the members that it finds in `most_bytes` of reading, and before any damage.
// An error means that its bytes could not be read.
absl::StatusOr<Peek> PeekAtArchive(const ByteSource& archive, uint64_t most_bytes);

// Enough for some hundreds of members of a zip or a plain tar, whose contents are skipped.
inline constexpr uint64_t kLocalPeekBytes = 8 << 20;
// There each 16 KiB is a request.
inline constexpr uint64_t kBucketPeekBytes = 256 << 10;

}  // namespace fleetprof

// What the commands that write a file from a session share.
#pragma once

#include <string_view>

#include "session/discovery/listing.h"

namespace fleetprof::cli {

// How a command's errors speak of its output.
struct OutputWords {
  std::string_view flag;       // "-o"
  std::string_view good_name;  // "trace.json.gz"
};

// The local file that `typed` names, if it may be replaced by renaming another over it: it is
// absent or a plain file, and no profile. Otherwise INVALID_ARGUMENT. A folder that cannot be
// written to fails here too, and not after a long read.
absl::StatusOr<Location> FileToReplace(std::string_view typed, const ListedSession& session,
                                       const OutputWords& words);

}  // namespace fleetprof::cli

// Lists the files that may be profiles, in folders, buckets and archives.
#pragma once

#include "store/store.h"

namespace fleetprof {

// Finds the profiles under `root`, and the files that may be or look like one. `root` is a file of
// any name, a session's folder, or any folder above; an archive counts as a folder. Finding nothing
// is not an error; being unable to look is.
absl::Status SearchProfiles(const Location& root, const Store::PageVisitor& on_page);

// Whether `root` is a session's folder whose siblings may hold more of its hosts.
bool MayMergeWithSiblings(const Location& root);

// As SearchProfiles; and where that holds, the profiles of the siblings.
absl::Status SearchWithSiblings(const Location& root, const Store::PageVisitor& on_page);

}  // namespace fleetprof

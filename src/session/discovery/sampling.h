// A dataset is thousands of files with one pattern of name. A few of them speak for all.
#pragma once

#include <functional>
#include <span>

#include "store/location.h"

namespace fleetprof {

// How many small reads under `root` are worth having under way at once.
size_t ReadsAtOnceUnder(const Location& root);

// Calls `is_profile` once with the index of each of `files`, on up to `threads` threads. Of a long
// numbered series in one folder it takes a sample first, and leaves out the rest if that has none.
void VisitUnlessDataset(std::span<const Location> files, size_t threads,
                        const std::function<bool(size_t)>& is_profile);

}  // namespace fleetprof

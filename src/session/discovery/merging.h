// One capture often lands in several folders: workers name theirs by their own clocks, or each rank
// is given a folder. Such folders are one session if their windows overlap and their hosts differ.
#pragma once

#include <span>
#include <vector>

#include "session/discovery/file_facts.h"

namespace fleetprof {

// The indices of the folders that could merge, if their windows allow. `root` is where the search
// began.
std::vector<size_t> MergeCandidates(std::span<const ListedSession> folders, const Location& root);

// `folders` must have been dated. It reads nothing. A window that could not be read adds a warning
// to `problems`.
void MergeFolders(std::vector<ListedSession>& folders, const Location& root, FileFacts& facts,
                  std::vector<Problem>& problems);

}  // namespace fleetprof

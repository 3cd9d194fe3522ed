// Which session is the newest. A file's own times say when it was copied, so they are the last
// resort. docs/sessions.md gives the rules.
#pragma once

#include <span>

#include "session/discovery/file_facts.h"

namespace fleetprof {

// Sets each folder's window, time of capture and recency, from what `facts` already knows.
void DateFolders(std::span<ListedSession> folders, FileFacts& facts);

// The order of a listing.
bool IsNewer(const ListedSession& a, const ListedSession& b);

}  // namespace fleetprof

// Finds sessions: searches for profiles, and makes a listing of what was found.
#pragma once

#include <functional>
#include <vector>

#include "session/discovery/file_facts.h"
#include "session/discovery/found_traces.h"
#include "session/discovery/listing.h"
#include "session/discovery/search.h"

namespace fleetprof {

// In a bucket this object lies beside profiles that have an index. The search for profiles finds
// it too, so a session with no index costs no request to learn that.
inline constexpr std::string_view kIndexMark = ".fleetprof.xplane.index";

enum class Merging { kOn, kOff };

// Putting sessions in order takes a small read for each, which a caller that names one can spare.
enum class Dating { kAll, kIfSeveral, kNone };

// What a search found, by folder.
struct FoundFolders {
  Location root;
  bool root_is_file = false;
  // One that has no files holds a capture that cannot be read, and has problems that say why.
  std::vector<ListedSession> folders;
  std::vector<FoundFile> json_files;  // Only a look inside tells which of them are traces.
  std::set<Location> indexed;         // The folders that have a kIndexMark.
  std::vector<Problem> problems;

  // The folder from which sessions are named.
  Location top() const { return root_is_file ? root.Parent() : root; }
};

FoundFolders Arrange(const Location& root, ListPage found);

// Reads what MakeListing needs and `facts` lacks, for as long as `wanted` says so.
void LearnFacts(FoundFolders found, Merging merging, Dating dating, FileFacts& facts,
                const std::function<bool()>& wanted = {});

// Groups traces, drops copies, merges and sorts, by what `facts` knows: it reads nothing. Siblings
// of the root that did not merge with it are left out.
Listing MakeListing(FoundFolders found, Merging merging, FileFacts& facts);

// All of the above.
absl::StatusOr<Listing> FindSessions(const Location& root, Merging merging = Merging::kOn,
                                     Dating dating = Dating::kAll,
                                     const std::function<void(size_t files)>& on_progress = {});

}  // namespace fleetprof

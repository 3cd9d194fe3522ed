// Which folders could be parts of one capture, as far as their paths tell.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "store/location.h"

namespace fleetprof {

// A folder's path, split into what all parts of a capture share and what each has of its own. For
// job/rank3/plugins/profile/2026_12_25_10_00_00, the rank and the time are its own.
struct FolderLayout {
  std::string shared;
  std::string rank;  // Empty if no folder on the way is named for a rank or for its host.
  // Ranks count from the start, which tells them from a sweep over, say, rank8 and rank16.
  bool is_first_rank = false;
};

// Whether a folder's files say which ranks of which job they are.
enum class Ranks { kUnknown, kStated };

// Nothing for a folder that a person named as a session of its own. `machines` wrote its files, and
// `root` is where the search began.
std::optional<FolderLayout> LayoutOf(const Location& folder,
                                     std::span<const std::string_view> machines, Ranks ranks,
                                     const Location& root);

}  // namespace fleetprof

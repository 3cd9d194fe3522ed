// The text of the timeline's search box, as docs/timeline.md describes it.
#pragma once

#include <string>

#include "base/status.h"
#include "timeline/search_scope.h"

namespace fleetprof {

struct SearchText {
  std::string name;  // As `Matches` takes it.
  SearchScope scope;
};

// A name in double quotes may be followed by conditions, as in `"fusion.3" steps=10-20`. Any other
// text is all name. INVALID_ARGUMENT names a condition that cannot be read.
absl::StatusOr<SearchText> ParseSearch(const std::string& text);

}  // namespace fleetprof

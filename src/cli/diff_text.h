#pragma once

#include <optional>

#include "session/diff.h"
#include "table/document.h"

namespace fleetprof::cli {

// With `all`, it lists every op and span, and not only the greatest changes beyond noise.
Document DiffDocument(const DiffSide& a, const DiffSide& b, const Comparison& comparison, bool all,
                      std::optional<size_t> limit);

}  // namespace fleetprof::cli

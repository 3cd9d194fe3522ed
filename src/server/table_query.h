// The parameters that the table routes share. Errors are INVALID_ARGUMENT.
#pragma once

#include "server/http/http.h"
#include "session/tables.h"
#include "table/arrange.h"
#include "table/series.h"

namespace fleetprof {

// `hosts`, `steps`, `program`, `op` and `depth`.
absl::StatusOr<Selection> SelectionOf(const Query& query);

// `filter`, `sort`, `unfold` and `toggle`.
absl::StatusOr<Arrangement> ArrangementOf(const Query& query);

// `x`, `y`, `by`, `width`, `from`, `to` and `first_peak`.
absl::StatusOr<SeriesRequest> SeriesRequestOf(const Query& query);

}  // namespace fleetprof

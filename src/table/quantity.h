// Reads a number as people type it, such as `1,500`, `70us`, `2 GiB` or `0.5%`.
#pragma once

#include <string_view>

#include "base/status.h"
#include "table/table.h"

namespace fleetprof {

// In the unit of the column that it is compared with.
struct Quantity {
  double value;
  bool has_unit;
  // How far a value may lie from it and still be shown as what was typed. 0 if it has no unit.
  double rounding;
};

// Whether some column would take the word as a number's unit.
bool IsUnit(std::string_view word);

// A number with no unit is in the column's own. INVALID_ARGUMENT says what could not be read.
absl::StatusOr<Quantity> ParseQuantity(std::string_view text, const TableColumn& column);

}  // namespace fleetprof

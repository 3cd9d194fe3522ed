// --arrow, which `report --table` and `query` share.
#pragma once

#include "cli/command.h"
#include "table/columnar.h"

namespace fleetprof::cli {

Flag ArrowFlag(bool* arrow);

// INVALID_ARGUMENT beside another format's flag, or if standard output is a terminal.
absl::Status CheckArrowOutput(bool has_other_format);

// Output that cannot be written is reported when the program ends.
void PrintArrow(const ColumnarTable& table);

}  // namespace fleetprof::cli

// What a host did last, and how long before its capture's end.
#pragma once

#include <optional>
#include <string>
#include "model/importer.h"

namespace fleetprof {

// Spans that are still open when a capture ends are mostly lost, so a hang shows only as silence.
struct LastActivity {
  Picos window_end = 0;                // Up to when the host would have recorded anything.
  Picos last_start = 0;                // Of any op, or event of the thread that drives the steps.
  Picos last_launch = 0;               // When that thread last launched or ran an op.
  std::optional<int64_t> marked_step;  // The last that it finished marking.
  std::string span;                    // The last of the user's that it began.
  bool is_in_span = false;             // That lasts to the window's end.
  bool is_in_collective = false;       // One does.
  bool has_unfinished_work = false;    // It launched a step that did not run to its end.
  bool is_timed = false;               // As the model's.
};

LastActivity FindLastActivity(const HostModel& model, const ProgramRuns& runs, const Steps& steps);

}  // namespace fleetprof

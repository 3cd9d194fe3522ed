// A session, or a part of it, as a file for Perfetto.
#pragma once

#include <cmath>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "export/trace_export.h"
#include "model/steps.h"
#include "session/discovery/discovery.h"

namespace fleetprof {

struct ExportChoice {
  std::vector<std::string> hosts;  // Empty for all.
  std::optional<StepRange> steps;  // The events that start in them.
  // The events that reach into this time on the session's clock, uncut.
  double start_ns = -HUGE_VAL;
  double end_ns = HUGE_VAL;
  ExportFormat format;
};

struct ExportOutcome {
  size_t hosts = 0;
  uint64_t events = 0;
  uint64_t aggregated = 0;  // Left out, since they have no place in time.
  std::vector<Problem> problems;
};

// Reads every file once for the session's clock, and each chosen one again to write it, so it holds
// no more traces than a report does. NOT_FOUND, before it writes, for a host or steps that the
// session lacks. `on_progress` is called from any thread, with words for a user.
absl::StatusOr<ExportOutcome> ExportSession(
    const ListedSession& session, const ExportChoice& choice, const ByteSink& sink,
    const std::function<void(const std::string&)>& on_progress);

}  // namespace fleetprof

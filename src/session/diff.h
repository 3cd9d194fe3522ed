// Reads sessions for comparing. The JSON's keys are public.
#pragma once

#include <optional>
#include <string>

#include "analysis/diff/comparison.h"
#include "session/load.h"

namespace fleetprof {

struct DiffSide {
  std::string session;
  Location location;
  Side side;
  std::vector<Problem> problems;
};

DiffSide ReadDiffSide(const ListedSession& session, const OnProgress& on_progress);

// It points into the sides. Its notes also tell of unread files.
absl::StatusOr<Comparison> CompareSessions(const DiffSide& a, const DiffSide& b);

// Whether B is slower by more than `share` of A, and beyond noise. Nothing if the captures cannot
// settle it: the noise is unknown, or the change is over `share` and within noise.
std::optional<bool> IsRegression(const Comparison& comparison, double share);

struct DiffJsonOptions {
  std::optional<double> fail_over;
  // Adds what the viewer needs: the tables' columns, and each side's times in order.
  bool for_viewer = false;
  std::optional<size_t> limit;  // The most rows of each list.
  int indent = -1;
};

std::string DiffJson(const DiffSide& a, const DiffSide& b, const Comparison& comparison,
                     const DiffJsonOptions& options);

}  // namespace fleetprof

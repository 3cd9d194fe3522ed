// Which parts were captured together, by their windows.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "import/xplane/capture_window.h"

namespace fleetprof {

using HostSet = std::set<std::string>;

bool AreDisjoint(const HostSet& a, const HostSet& b);

// Of the time that two windows span, how much they share; below 0 if there is a gap.
double SharedPart(const CaptureWindow& a, const CaptureWindow& b);

struct TimedHosts {
  CaptureWindow window;  // With a stop.
  HostSet hosts;
};

// The indices of each set of parts whose windows overlap in a chain, and that has no host twice.
// It joins the best overlaps first, so that of two captures in a row each keeps its own parts.
std::vector<std::vector<size_t>> GroupByOverlap(std::vector<TimedHosts> parts);

}  // namespace fleetprof

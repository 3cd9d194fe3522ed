// What to fix, and what each fix would gain.
#pragma once

#include <vector>
#include "analysis/job/summary.h"
#include "analysis/replay/advice.h"
#include "analysis/replay/what_if.h"

namespace fleetprof {

struct Diagnosis {
  std::vector<Advice> advice;         // The largest gain first.
  std::vector<Straggler> stragglers;  // The costliest first.
};

// Replays each fix that the job suggests. A gain is that of the fix by itself, and no more than it
// adds to the fixes that were taken before it, so that one delay is named once. With
// `trusts_pauses` false, time in which nothing is recorded is no finding.
Diagnosis Diagnose(const WhatIf& what_if, bool trusts_pauses);

}  // namespace fleetprof

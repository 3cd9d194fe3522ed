// The fixes that are worth a replay, other than those of stragglers.
#pragma once

#include <span>
#include <vector>
#include "analysis/replay/advice.h"
#include "analysis/replay/critical_path.h"
#include "analysis/replay/what_if.h"

namespace fleetprof {

// None has a gain yet.
struct Candidates {
  std::vector<Advice>
      removable;  // A job can do without them: compilation, collection, checkpoints.
  std::vector<Advice> between_roles;
  std::vector<Advice> waste;
  std::vector<Advice> shared;  // What all hosts spend.
};

// With `trusts_pauses` false, none is about time in which nothing is recorded.
Candidates SuggestFixes(const WhatIf& what_if, const Namer& namer,
                        std::span<const CriticalPath> paths, bool trusts_pauses);

// Fills in where the time that it saves lies: on which hosts, in which steps, and in what.
void Locate(const JobGraph& graph, const Namer& namer, const Savings& savings, Advice& advice);

}  // namespace fleetprof

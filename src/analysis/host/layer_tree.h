// Time by the model's own layers and by pass.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>
#include "analysis/host/op_totals.h"

namespace fleetprof {

// Picoseconds, summed over the devices.
struct LayerTimes {
  double time = 0;
  double communication = 0;  // A part of `time`.
  std::optional<double> flops;

  void Add(const LayerTimes& other);
};

struct LayerRow {
  size_t depth = 0;  // 0 for a pass, which holds the ops outside any layer.
  Pass pass = Pass::kOther;
  std::string layer;  // With the numbers of its repeats.
  size_t repeats = 1;
  LayerTimes self;
  LayerTimes total;  // With its sublayers.
  double in_all_passes = 0;
  const OpFacts* longest_op = nullptr;  // Of its own; null if it has none.
};

// The ops come longest first. Gives each pass, followed by its tree of layers, the longest first.
// Numbered layers that are alike in their FLOPs and time are one row. Every op is in the `self` of
// exactly one row.
std::vector<LayerRow> LayerTree(std::span<const SessionOps::Entry> ops);

}  // namespace fleetprof

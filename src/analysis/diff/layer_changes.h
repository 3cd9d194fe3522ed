// Which layers differ between two sessions.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>
#include "analysis/diff/noise.h"

namespace fleetprof {

// Of a layer's own ops, without those of its sublayers.
struct LayerChange {
  std::string layer;  // Empty for the ops outside any. It may name several repeats.
  bool communicates = false;
  size_t repeats = 1;
  Change change;
};

// Joins the repeats of a layer that changed alike, so that one that differs stands by itself. Their
// margins add up. Those beyond noise come first, and then the greatest changes.
std::vector<LayerChange> FoldRepeats(std::span<const LayerChange> layers);

// The innermost layer, with its sublayers, that holds most of what the layers change beyond noise
// in the direction of `whole`. Nothing if that is the whole model, or little of `whole`.
std::optional<LayerChange> LayerThatChanged(std::span<const LayerChange> layers,
                                            const Change& whole, bool with_communication);

}  // namespace fleetprof

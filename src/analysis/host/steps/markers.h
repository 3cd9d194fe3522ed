// Steps as markers give them.
#pragma once

#include "model/host_model.h"
#include "model/steps.h"

namespace fleetprof {

struct Marker {
  Interval span;
  std::optional<int64_t> number;
  std::optional<Picos> own_length;  // On its device's clock.
};

// The numbers are the markers' own if they all have one and those rise.
Steps FromMarkers(std::vector<Marker> markers, std::string_view name);

// Splits "train 363". A bare number has the name "step".
std::pair<std::string_view, std::optional<int64_t>> SplitStepName(std::string_view name);

// What the host's threads mark.
struct MarkedSteps {
  // The steps of all kinds that take turns, such as train and eval, in one list.
  Steps turns;
  std::vector<size_t> kind_of;  // Beside them; an index into `kinds`.
  // With their names, and no list. The main one is first.
  std::vector<Steps> kinds;
  // Kinds that recur between most steps of the main one, and so are a part of its period.
  std::vector<Steps> phases;

  // The steps of one kind among `all`, which lie beside `turns`.
  Steps Select(const Steps& all, size_t kind) const;
};

MarkedSteps FindMarkedSteps(const Trace& trace);

}  // namespace fleetprof

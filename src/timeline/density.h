#pragma once

#include <cstdint>
#include <vector>

#include "model/trace.h"

namespace fleetprof {

// How many of a trace's events start in each of some equal parts of its time.
struct Density {
  static constexpr size_t kParts = 2048;

  static Density Of(const Trace& trace);

  Picos begin = 0;
  Picos part_length = 1;
  std::vector<uint64_t> counts;

  // Adds to each of the equal `bins` from `from` to `to`, taking events to be spread evenly within
  // a part. The first and last bins take what lies outside, so that no event is lost.
  void AddTo(std::vector<uint64_t>& bins, double from, double to) const;
};

}  // namespace fleetprof

#pragma once

#include "model/collectives.h"

namespace fleetprof {

// Finer differences between times mean nothing.
inline constexpr double kClockGrain = 1e6;

// A unit of one of a session's hosts.
struct Device {
  size_t host;
  int32_t unit;

  auto operator<=>(const Device&) const = default;
};

// One device's calls of one collective. Times here are picoseconds on the session's clock.
struct Member {
  Device device;
  const CollectiveId* id;  // A send and its receive may have different ones.
  const Calls* calls;
  double shift;
  double uncertainty;  // Of the shift.
  bool is_cpu;

  size_t size() const { return calls->blocked.size(); }
  double Started(size_t call) const {
    return static_cast<double>(calls->Whole(call).begin) + shift;
  }
  double End(size_t call) const { return static_cast<double>(calls->blocked[call].end) + shift; }
  size_t EndingNearest(double time) const { return NearestEnd(calls->blocked, time - shift); }
};

}  // namespace fleetprof

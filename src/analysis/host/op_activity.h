// When the ops of one track keep a device or a thread busy.
#pragma once

#include <map>

#include "base/spill.h"
#include "model/host_slice.h"
#include "model/tracks.h"

namespace fleetprof {

// The parts of some ops' spans that lie in the steps that were asked for.
class BusySpans {
 public:
  void Add(Interval span, const Windows& windows);
  void Add(const BusySpans& other);
  // For ops that have no place in time.
  void AddTotal(Picos time) { totals_ += static_cast<double>(time); }

  // In picoseconds: the time in which some op runs, and that from the first start to the last end.
  double Busy() const { return static_cast<double>(CoveredLength(spans_)) + totals_; }
  double Extent() const;
  double Idle() const { return std::max(Extent() - Busy(), 0.0); }

 private:
  SpillVector<Interval> spans_;
  const Windows* windows_ = nullptr;
  double totals_ = 0;
};

// In place of a device's number: a framework's own ops run on the host's threads.
inline constexpr int32_t kHostItself = INT32_MIN;

// For a type that is an op. An accelerator is the only device of its plane, and has the number 0.
int32_t DeviceOf(const HostModel& model, const LabelledTrack& labelled, uint32_t type);

// By device. Empty for a core, whose ops never overlap.
using OpActivity = std::map<int32_t, BusySpans>;
OpActivity FindOpActivity(const HostSlice& host, const LabelledTrack& labelled);

}  // namespace fleetprof

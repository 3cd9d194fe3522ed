// Which of TensorFlow's ops ran eagerly: one at a time from Python, and not in a function.
#pragma once

#include <absl/container/flat_hash_set.h>

#include <map>
#include <vector>

#include "base/spill.h"
#include "base/status.h"
#include "model/intervals.h"

namespace fleetprof {

class EagerCalls {
 public:
  static absl::StatusOr<EagerCalls> Find(const Trace& trace);

  bool HasCalls(size_t plane, size_t track) const { return calls_.contains({plane, track}); }
  // Whether the host's thread was in an eager call at that time.
  bool Holds(size_t plane, size_t track, Picos time) const;
  // Whether such a call launched the GPU activity.
  bool Launched(int64_t correlation_id) const { return launches_.contains(correlation_id); }

 private:
  absl::Status AddThread(const Trace& trace, size_t plane, size_t track);

  // By plane and track; in order and apart.
  std::map<std::pair<size_t, size_t>, SpillVector<Interval>> calls_;
  absl::flat_hash_set<int64_t> launches_;
};

}  // namespace fleetprof

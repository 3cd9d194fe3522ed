// Each object of an input pipeline that a host called, with its calls.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/spill.h"
#include "model/host_slice.h"

namespace fleetprof {

struct Iterator {
  std::string path;   // A tf.data iterator's whole name, or the name of another stage's events.
  std::string label;  // What the user or the library called it.
  bool is_tf_data = false;
  // The one that asks it for elements: an index among the iterators. It may be part of a cycle.
  std::optional<size_t> consumer;
  // Shared by those that were made to work for one consumer that the capture does not hold.
  std::optional<int64_t> consumer_id;
  SpillVector<Interval> calls;
  double self = 0;
};

// Those with a call in the steps asked for, in order of their ids.
absl::StatusOr<std::vector<Iterator>> FindIterators(const HostSlice& host);

}  // namespace fleetprof

// The calls that a host thread makes to the stages of input pipelines.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "base/spill.h"
#include "model/trace.h"

namespace fleetprof {

// A tf.data iterator is named by its path from the pipeline's end: Iterator::Root::Batch::Map.
inline bool IsIterator(const EventType& type) { return type.long_name.starts_with("Iterator::"); }

// Whether a stage of this kind, such as ParallelMapV2, fetches its input on threads of its own.
bool RunsAhead(std::string_view kind);

struct NestedCall {
  uint32_t event;
  Picos self;                      // Less the calls directly inside it.
  std::optional<uint32_t> caller;  // An index among the calls.
};

// The track's events of the types that count, in order.
SpillVector<NestedCall> NestCalls(const Track& track, const std::vector<bool>& type_counts);

// Null if the event is not among the calls.
const NestedCall* FindCall(std::span<const NestedCall> calls, size_t event);

}  // namespace fleetprof

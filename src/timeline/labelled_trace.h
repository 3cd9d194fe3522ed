#pragma once

#include "analysis/labels.h"

namespace fleetprof {

// It stays at one address, since the labels point into the trace.
struct LabelledTrace {
  explicit LabelledTrace(Trace read) : trace(std::move(read)), labels(trace) {}
  LabelledTrace(const LabelledTrace&) = delete;
  LabelledTrace& operator=(const LabelledTrace&) = delete;

  const Trace trace;
  const Labels labels;
};

}  // namespace fleetprof

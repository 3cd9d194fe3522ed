#pragma once

#include "model/labels.h"

namespace fleetprof {

// It stays at one address, since the labels point into the trace.
struct HostModel {
  explicit HostModel(Trace read) : trace(std::move(read)), labels(trace) {}
  HostModel(const HostModel&) = delete;
  HostModel& operator=(const HostModel&) = delete;

  const Trace trace;
  const Labels labels;
};

}  // namespace fleetprof

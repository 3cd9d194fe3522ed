// What was done for each request and batch, wherever it ran.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/spill.h"
#include "model/host_model.h"
#include "model/links.h"
#include "model/serving.h"

namespace fleetprof {

struct PhaseSpan {
  Interval span;
  Phase phase;
};

struct Work {
  SpillVector<PhaseSpan> spans;  // In order of their starts.
  Picos last_end = -kMaxPicos;   // Of any event.

  // The first time that each of these happened.
  std::optional<Picos> scheduled;  // It joined the queue for a batch.
  std::optional<Picos> merged;     // The batch's inputs were put together.
  std::optional<Picos> executed;   // The runtime was asked to run something.
  std::optional<Picos> enqueued;   // The runtime gave a program to a TPU.
  // The last time that each of these did.
  std::optional<Picos> computed;
  std::optional<Picos> completed;  // The host learnt that a TPU's program was done.

  std::string model;
  std::optional<int64_t> size;  // In rows, padding included.
  std::optional<int64_t> padding;
  std::optional<int64_t> size_before_padding;
};

// Beside the roots that `owners` was made from, of which there are `root_count`.
absl::StatusOr<SpillVector<Work>> GatherWork(const HostModel& model, const Links& links,
                                             Owners& owners, size_t root_count);

}  // namespace fleetprof

// A host's requests and batches, with where their time went.
#pragma once

#include <array>

#include "base/spill.h"
#include "model/intervals.h"

namespace fleetprof {

// What a request's time goes to, from the highest priority to the lowest.
enum class Phase : uint8_t {
  kCompute,
  kToHost,
  kToDevice,
  kRuntime,
  kBatchWait,
  kPostprocess,
  kPreprocess,
  kOther,
};
inline constexpr size_t kPhaseCount = static_cast<size_t>(Phase::kOther) + 1;

// By `Phase`. They add up to the request's length. One that nothing could show is absent.
using PhaseTimes = std::array<std::optional<Picos>, kPhaseCount>;

struct ServedRequest {
  Interval span;
  std::string name;
  std::string model;
  std::optional<int64_t> size;
  std::optional<uint64_t> batch;  // The number of its first one.
  std::optional<Picos> delay;     // Until that one began.
  PhaseTimes phases;
  Picos overrun = 0;             // How long its work, or its batch, went on after it returned.
  bool outruns_compute = false;  // It returned before its last op ended.
};

struct Batch {
  uint64_t number;  // Among the host's.
  Interval span;
  std::string model;
  uint64_t requests = 0;
  std::optional<Picos> delay;
  std::optional<int64_t> size;
  std::optional<int64_t> padding;
  std::optional<Picos> compute;
};

// Both are in order of their starts.
struct Serving {
  SpillVector<ServedRequest> requests;
  SpillVector<Batch> batches;
};

}  // namespace fleetprof

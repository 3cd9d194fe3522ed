#include "analysis/host/graph/kernel_calls.h"
#include <absl/container/flat_hash_map.h>
#include <algorithm>

namespace fleetprof {
namespace {

// A driver queues about a thousand launches, and then blocks the next. A graph is only one.
bool FoundQueueFull(Kernel kernel, Picos returned) {
  constexpr size_t kNearlyFull = 512;
  const Track& stream = *kernel.stream->track;
  if (kernel.event < kNearlyFull) return false;
  const size_t ahead = kernel.event - kNearlyFull;
  return stream.start[ahead] >= returned &&
         stream.correlation_id[ahead] + kNearlyFull <= kernel.correlation_id();
}

}  // namespace

void FindCallsOfKernels(const HostModel& model, std::span<const Kernel> kernels,
                        SpillVector<DeviceLane::Launch>& launches) {
  absl::flat_hash_map<uint32_t, std::optional<Picos>> returns;
  for (const Kernel kernel : kernels) returns.try_emplace(kernel.correlation_id());
  for (const LabelledTrack& thread : LabelledTracks(model)) {
    if (thread.plane->kind != Plane::Kind::kHost || thread.track->correlation_id.empty()) continue;
    ForEachOfType(
        thread, [&](uint32_t type) { return thread.plane->types[type].has_correlation_id; },
        [&](size_t event) {
          const auto call = returns.find(thread.track->correlation_id[event]);
          if (call != returns.end() && !call->second) call->second = thread.track->end(event);
        });
  }
  size_t known = 0;
  for (size_t i = 0; i < kernels.size(); ++i) {
    if (const std::optional<Picos> returned = returns[kernels[i].correlation_id()])
      launches[known++] = {launches[i].node, std::min(launches[i].called, *returned),
                           FoundQueueFull(kernels[i], *returned)};
  }
  launches.resize(known);
}

}  // namespace fleetprof

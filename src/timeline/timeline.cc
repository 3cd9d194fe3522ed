#include "timeline/timeline.h"

#include <algorithm>

#include "base/parallel.h"

namespace fleetprof {

const std::shared_ptr<const HostModel>& TimelineHost::whole() const {
  return profile.Get([&] {
    absl::StatusOr<std::shared_ptr<const HostModel>> read = source.read_profile();
    if (!read.ok()) throw ReadFailure(read.status());
    return *std::move(read);
  });
}

void Timeline::ReadWhole() const {
  if (std::ranges::all_of(hosts, [](const auto& host) { return host->profile.is_made(); })) return;
  ConcurrentFor(hosts.size(), 4 * ThreadCount(), [&](size_t i) { hosts[i]->whole(); });
}

size_t Timeline::MemoryBytes() const {
  size_t bytes = 0;
  for (const auto& host : hosts) {
    bytes += std::max<size_t>(host->summary.events * kBytesPerEvent,
                              host->profile.is_made() ? host->trace().MemoryBytes() : 0);
  }
  return bytes;
}

}  // namespace fleetprof

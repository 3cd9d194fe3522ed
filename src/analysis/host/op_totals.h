// The ops of a host and of a session: the first stage of every table about ops.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "analysis/host/host_view.h"
#include "model/numbers.h"

namespace fleetprof {

struct HostOps {
  // In order of their keys. Hosts that ran the same ops share the list.
  std::shared_ptr<const std::vector<OpFacts>> facts;
  std::vector<OpTotals> totals;  // Beside `facts`.
  std::vector<DeviceUse> devices;
  // Summed over the threads that run framework ops, each from its first op to its last.
  double host_idle = 0;
  std::vector<std::string> notes;
};

absl::StatusOr<HostOps> MeasureOps(const HostView& host);

// The ops of several hosts, which must outlive it.
struct SessionOps {
  struct Entry {
    const OpFacts* facts;
    OpTotals totals;
  };

  explicit SessionOps(std::span<const HostOps* const> hosts);
  // Of a table's parts.
  template <typename Part>
  explicit SessionOps(std::span<const Part> hosts) : SessionOps(PartsOf(hosts)) {}

  // Each is sorted by self time, the longest first.
  std::vector<Entry> on_devices;
  std::vector<Entry> on_sparse_cores;
  std::vector<Entry> on_hosts;

  // The devices' ops and work over the devices' spans. Its `self` is that of the ops.
  OpTotals whole;
  double device_idle = 0;
  double host_idle = 0;
  size_t device_count = 0;  // Those that ran anything.
  // On the figures of the devices' ops: which are estimates, and which are absent.
  std::vector<std::string> notes;

  // What shares of the devices' time are shares of. Streams that overlap make it pass their span.
  double DeviceTime() const { return whole.self + device_idle; }

 private:
  template <typename Part>
  static std::vector<const HostOps*> PartsOf(std::span<const Part> hosts) {
    std::vector<const HostOps*> parts;
    for (const Part& host : hosts) parts.push_back(&host.part);
    return parts;
  }
};

// The note for a table that has peaks, where some device has none.
void NoteMissingPeaks(std::span<const DeviceUse> devices, std::vector<std::string>& notes);

}  // namespace fleetprof

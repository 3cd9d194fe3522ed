// How long each device sits in collectives, waiting for a later one.
#pragma once

#include <span>
#include <vector>

#include "analysis/job/process_groups.h"

namespace fleetprof {

// Devices that wait for each other, directly or through others. Only their waits can be compared.
struct SyncDomain {
  struct SharedStep {
    Moment moment;
    bool has_period;
    // Both lie beside `devices`. The second is the part that is spent waiting for another host.
    std::vector<double> wait_ms;
    std::vector<double> host_wait_ms;
  };

  std::vector<Device> devices;  // In order; two or more.
  // The whole steps whose collectives all of them recorded.
  std::vector<SharedStep> steps;
  // Beside `devices`: the same waits for other hosts, by the steps of the device's own host, which
  // may be out of phase with `steps`. Absent for a step with a collective outside `steps`.
  std::vector<std::vector<std::optional<double>>> host_wait_ms_by_own_step;

  // The indexes into `devices` of each host's.
  std::vector<std::vector<size_t>> ByHost() const;
  bool SpansHosts() const { return devices.front().host != devices.back().host; }
};

// A device waits from its own arrival at a collective until the last one's. Waits that overlap are
// counted once.
std::vector<SyncDomain> MeasureWaiting(std::span<const HostSummary> hosts,
                                       std::span<const HostClock> clocks,
                                       std::span<const ProcessGroup> groups, StepRange steps);

// For each host and each of its steps, the mean over its devices of the wait for other hosts.
// Absent for a step that it shares with none.
std::vector<std::vector<std::optional<double>>> WaitsByStep(std::span<const HostSummary> hosts,
                                                            std::span<const SyncDomain> domains);

// The host's step at that time of the session's clock.
std::optional<size_t> StepAt(const HostSummary& host, const HostClock& clock, double time);

}  // namespace fleetprof

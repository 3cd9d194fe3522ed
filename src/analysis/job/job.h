// What follows from the hosts' collectives, for the summary and the tables to share.
#pragma once

#include "analysis/job/messages.h"
#include "analysis/job/waiting.h"

namespace fleetprof {

// The hosts and clocks must outlive it.
struct Job {
  Job(std::span<const HostSummary> all_hosts, std::span<const HostClock> their_clocks,
      StepRange steps = {});

  // Makes all the steps count, whichever were asked for. The waits stay as they are.
  Job WithAllSteps() const;
  // Calls `join(a, b, by_message)` for enough pairs of devices to connect all that wait for each
  // other.
  void ForEachTie(const std::function<void(Device, Device, bool by_message)>& join) const;

  std::span<const HostSummary> hosts;
  std::span<const HostClock> clocks;
  StepRange asked;
  // For each host, the steps that were asked for and that count in means.
  std::vector<StepRange> counted;
  std::vector<ProcessGroup> groups;
  std::vector<Message> messages;    // Between the members of groups of one.
  std::vector<SyncDomain> domains;  // Over the steps that were asked for.
};

// The job's ranks, or else the devices that its collectives name, and those of them that the
// session holds.
struct WorldSize {
  size_t expected = 0;
  size_t present = 0;
  bool counts_ranks = false;

  size_t missing() const { return expected - present; }
  const char* noun() const { return counts_ranks ? "rank" : "device"; }
};

WorldSize FindWorldSize(std::span<const HostSummary> hosts);

}  // namespace fleetprof

// What follows from the hosts' collectives, for the summary and the tables to share.
#pragma once

#include "analysis/fleet/stragglers.h"

namespace fleetprof {

// The hosts and clocks must outlive it.
struct Fleet {
  Fleet(std::span<const HostSummary> all_hosts, std::span<const HostClock> their_clocks,
        StepRange steps = {});

  std::span<const HostSummary> hosts;
  std::span<const HostClock> clocks;
  // For each host, the steps that were asked for and that count in means.
  std::vector<StepRange> counted;
  std::vector<Group> groups;
  std::vector<Crowd> crowds;  // Over the steps that were asked for.
};

// The devices that the job's collectives name, and those of them that the session holds.
struct Attendance {
  size_t expected = 0;
  size_t present = 0;

  size_t missing() const { return expected - present; }
};

Attendance TakeAttendance(std::span<const HostSummary> hosts);

}  // namespace fleetprof

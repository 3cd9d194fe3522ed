// What a job runs on, and how much of it the job uses.
#pragma once

#include <optional>
#include <span>
#include <string>
#include "analysis/job/job.h"

namespace fleetprof {

// Of the accelerators, or of the CPU devices where the job has none.
struct Hardware {
  struct Memory {
    std::string host;
    MemoryOutline::Peak peak;
  };

  std::string chip;  // Empty if nothing ran ops. Different ones are listed.
  size_t devices_used = 0;
  double devices_of_job = 0;  // With those of hosts that the session lacks.
  bool is_accelerator = false;

  // For the mean device, over the measured steps or else the capture, idle time included.
  std::optional<double> peak_flops_per_second;
  double counted_flops_per_second = 0;
  double counted_normalized_flops_per_second = 0;
  double unknown_share = 1;  // Of the ops' time, in which FLOPs could not be counted.

  std::optional<Memory> memory;  // The highest peak of any device.
  std::optional<int64_t> memory_capacity_bytes;

  // Whether so little is unknown that the count stands for all FLOPs, and is no mere lower bound.
  bool IsCountWhole() const { return counted_flops_per_second > 0 && unknown_share <= 0.05; }
  std::optional<double> FlopsPerSecond() const;
  // The count, also where it is only a lower bound, unless it is one too weak to say anything.
  std::optional<double> LeastFlopsPerSecond() const;
  std::optional<double> FlopsUtilization() const;
};

Hardware DescribeHardware(std::span<const HostSummary> hosts, const WorldSize& world);

// What the user says that one step of the whole job does.
struct ModelWork {
  std::optional<double> flops;
  std::optional<double> tokens;
};

// Each has no value unless its work is given, and what it is measured against is known.
struct Throughput {
  Throughput(const ModelWork& work, const Hardware& hardware, std::optional<double> step_ms);

  std::optional<double> mfu;
  std::optional<double> tokens_per_second;
};

}  // namespace fleetprof

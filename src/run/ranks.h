// Which of the processes that have imported PyTorch are ranks, and which ranks they are.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace fleetprof::run {

// The variables by which launchers tell a process its place in the job.
using RankVariables = std::map<std::string, int, std::less<>>;

// Picks them out of the content of /proc/PID/environ, and keeps nothing else of it.
RankVariables RankVariablesIn(std::string_view environment);

// What PyTorch's names for a process's threads give away.
enum class Role { kUnknown, kLauncher, kDataWorker, kInProcessGroup };

Role RoleOf(std::span<const std::string> thread_names);
// Empty if the process has ended.
std::vector<std::string> ThreadNamesOf(pid_t pid);

struct TorchProcess {
  std::vector<int32_t> pids;  // Its own and then its ancestors', as it sees them.
  RankVariables variables;
  Role role = Role::kUnknown;
};

struct Place {
  int rank;
  int world_size;

  bool operator==(const Place&) const = default;
};

struct ChosenRank {
  std::optional<size_t> process;  // Its index. Nothing for a rank that should be here and is not.
  std::optional<Place> place;     // Nothing if no variable can be trusted to give it.

  bool operator==(const ChosenRank&) const = default;
};

// Leaves out launchers, and the helpers that ranks start. No two have the same rank. They are in
// the order of their ranks, with the unknown ones first. `own` are the variables of `fleetprof
// run`.
std::vector<ChosenRank> ChooseRanks(std::span<const TorchProcess> processes,
                                    const RankVariables& own);

}  // namespace fleetprof::run

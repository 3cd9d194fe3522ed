#include "run/ranks.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "base/number.h"
#include "base/small_file.h"
#include "base/text.h"

namespace fleetprof::run {
namespace {

struct PlaceNames {
  std::string_view rank;
  std::string_view size;
};

// Inner launchers first: under Slurm, torchrun's ranks all inherit one SLURM_PROCID.
constexpr auto kJobPlaces = std::to_array<PlaceNames>({
    {"RANK", "WORLD_SIZE"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
    {"PMI_RANK", "PMI_SIZE"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS"},
});
constexpr PlaceNames kMachinePlace = {"LOCAL_RANK", "LOCAL_WORLD_SIZE"};

std::optional<Place> PlaceBy(const PlaceNames& names, const RankVariables& variables) {
  const auto rank = variables.find(names.rank);
  const auto size = variables.find(names.size);
  if (rank == variables.end() || size == variables.end()) return std::nullopt;
  if (rank->second < 0 || rank->second >= size->second) return std::nullopt;
  return Place{rank->second, size->second};
}

std::optional<Place> PlaceInJob(const RankVariables& variables) {
  for (const PlaceNames& names : kJobPlaces) {
    if (const std::optional<Place> place = PlaceBy(names, variables)) return place;
  }
  return std::nullopt;
}

bool Descends(const TorchProcess& process, const TorchProcess& from) {
  return std::find(process.pids.begin() + 1, process.pids.end(), from.pids[0]) !=
         process.pids.end();
}

// Variables that a process merely inherited say nothing about it.
bool InheritsVariables(const TorchProcess& process, std::span<const TorchProcess> all) {
  return std::ranges::any_of(all, [&](const TorchProcess& other) {
    return Descends(process, other) && process.variables == other.variables;
  });
}

bool IsRank(const TorchProcess& process, std::span<const TorchProcess> all) {
  if (process.role != Role::kUnknown) return process.role == Role::kInProcessGroup;
  const bool launches = std::ranges::any_of(all, [&](const TorchProcess& other) {
    return Descends(other, process) &&
           (other.role == Role::kInProcessGroup || other.variables != process.variables);
  });
  return !launches && !InheritsVariables(process, all);
}

void ForgetSharedRanks(std::vector<ChosenRank>& ranks) {
  std::map<int, int> holders;
  for (const ChosenRank& each : ranks) {
    if (each.place) ++holders[each.place->rank];
  }
  for (ChosenRank& each : ranks) {
    if (each.place && holders[each.place->rank] > 1) each.place.reset();
  }
}

// torchrun numbers the ranks of a machine in a row, so any one of them tells of the others.
void AddAbsentRanks(std::span<const TorchProcess> processes, std::vector<ChosenRank>& ranks) {
  constexpr int kMostOnAMachine = 1024;
  if (ranks.empty() || !std::ranges::all_of(ranks, [](auto& each) { return !!each.place; })) return;
  const Place known = *ranks[0].place;
  const std::optional<Place> local = PlaceBy(kMachinePlace, processes[*ranks[0].process].variables);
  if (!local || local->world_size > kMostOnAMachine || local->rank > known.rank) return;
  const int first = known.rank - local->rank;
  for (int i = 0; i < std::min(local->world_size, known.world_size - first); ++i) {
    const auto has_it = [&](const ChosenRank& each) { return each.place->rank == first + i; };
    if (std::ranges::none_of(ranks, has_it)) {
      ranks.push_back({.place = Place{first + i, known.world_size}});
    }
  }
}

}  // namespace

RankVariables RankVariablesIn(std::string_view environment) {
  RankVariables variables;
  for (const std::string_view entry : Split(environment, std::string_view("\0", 1))) {
    const std::string_view name = entry.substr(0, entry.find('='));
    const auto has_name = [&](const PlaceNames& each) {
      return name == each.rank || name == each.size;
    };
    if (name == entry || !(has_name(kMachinePlace) || std::ranges::any_of(kJobPlaces, has_name))) {
      continue;
    }
    if (const auto value = NumberIn<int>(entry.substr(name.size() + 1))) {
      variables.emplace(name, *value);
    }
  }
  return variables;
}

Role RoleOf(std::span<const std::string> thread_names) {
  constexpr auto kSigns = std::to_array<std::pair<std::string_view, Role>>({
      {"pt_data_worker", Role::kDataWorker},
      {"pt_elastic", Role::kLauncher},
      {"pt_gloo", Role::kInProcessGroup},
      {"pt_nccl", Role::kInProcessGroup},
  });
  for (const auto& [prefix, role] : kSigns) {
    for (const std::string& name : thread_names) {
      if (name.starts_with(prefix)) return role;
    }
  }
  return Role::kUnknown;
}

std::vector<std::string> ThreadNamesOf(pid_t pid) {
  std::vector<std::string> names;
  std::error_code error;
  for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", pid), error), end;
       !error && thread != end; thread.increment(error)) {
    names.push_back(FirstLineOf(thread->path() / "comm"));
  }
  return names;
}

std::vector<ChosenRank> ChooseRanks(std::span<const TorchProcess> processes,
                                    const RankVariables& own) {
  std::vector<ChosenRank> ranks;
  for (size_t i = 0; i < processes.size(); ++i) {
    if (!IsRank(processes[i], processes)) continue;
    const bool inherits = InheritsVariables(processes[i], processes);
    ranks.push_back({i, inherits ? std::nullopt : PlaceInJob(processes[i].variables)});
  }
  ForgetSharedRanks(ranks);
  // If this is itself one of torchrun's ranks, each of the others has a `run` of its own.
  if (!PlaceBy(kMachinePlace, own)) AddAbsentRanks(processes, ranks);
  std::ranges::stable_sort(
      ranks, {}, [](const ChosenRank& each) { return each.place ? each.place->rank : -1; });
  return ranks;
}

}  // namespace fleetprof::run

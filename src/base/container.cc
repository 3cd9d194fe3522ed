#include "base/container.h"

#include <sched.h>

#include <algorithm>
#include <fstream>
#include <thread>
#include <vector>

#include "base/number.h"
#include "base/small_file.h"
#include "base/text.h"

namespace fleetprof {
namespace {

// The folders of this process's groups that `controller` may limit, and of all those above them.
// Some may not exist, since a container can see its own group as the top one.
std::vector<std::string> GroupFolders(const std::string& root, const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const size_t first = line.find(':');
    const size_t second = line.find(":/", first + 1);
    if (second == std::string::npos) continue;
    // Version 2 names no controllers, and has one hierarchy for all.
    const std::string controllers = line.substr(first + 1, second - first - 1);
    if (!controllers.empty() && std::ranges::count(Split(controllers, ","), controller) == 0) {
      continue;
    }
    std::string folder = root + "/sys/fs/cgroup/";
    if (!controllers.empty()) folder += controller + "/";
    folders.push_back(folder);
    for (const std::string_view name : Split(std::string_view(line).substr(second + 1), "/")) {
      folders.push_back(folder.append(name).append("/"));
    }
  }
  return folders;
}

void Tighten(std::optional<uint64_t>& lowest, std::optional<uint64_t> limit) {
  if (limit && (!lowest || *limit < *lowest)) lowest = limit;
}

// A group without a quota has "max" or -1 for it.
std::optional<uint64_t> CoresOf(std::string_view quota_text, std::string_view period_text) {
  const uint64_t quota = NumberIn<uint64_t>(quota_text).value_or(0);
  const uint64_t period = NumberIn<uint64_t>(period_text).value_or(0);
  if (quota == 0 || period == 0) return std::nullopt;
  return (quota - 1) / period + 1;
}

}  // namespace

std::optional<uint64_t> ContainerMemory(const std::string& root) {
  std::optional<uint64_t> lowest;
  for (const std::string& folder : GroupFolders(root, "memory")) {
    for (const char* file : {"memory.max", "memory.limit_in_bytes"}) {
      Tighten(lowest, NumberIn<uint64_t>(FirstLineOf(folder + file)));
    }
  }
  return lowest;
}

std::optional<uint64_t> ContainerCores(const std::string& root) {
  std::optional<uint64_t> lowest;
  for (const std::string& folder : GroupFolders(root, "cpu")) {
    const std::string both = FirstLineOf(folder + "cpu.max");
    if (const std::vector<std::string_view> words = Split(both, " "); words.size() == 2) {
      Tighten(lowest, CoresOf(words[0], words[1]));
    }
    Tighten(lowest, CoresOf(FirstLineOf(folder + "cpu.cfs_quota_us"),
                            FirstLineOf(folder + "cpu.cfs_period_us")));
  }
  return lowest;
}

size_t UsableCores(const std::string& root) {
  cpu_set_t mask;
  const size_t allowed = sched_getaffinity(0, sizeof mask, &mask) == 0
                             ? CPU_COUNT(&mask)
                             : std::max(1U, std::thread::hardware_concurrency());
  return std::min(allowed, ContainerCores(root).value_or(allowed));
}

}  // namespace fleetprof

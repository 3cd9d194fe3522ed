// Writes what is derived from each profile beside it, so that no viewer has to read the profile.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "session/discovery/discovery.h"

namespace fleetprof {

// One of `count` equal shares of the files, from 0.
struct Shard {
  uint32_t index = 0;
  uint32_t count = 1;
};

// The files of each folder are dealt out in turn, so a new folder changes no share of the others.
std::vector<HostFile> FilesOfShard(std::span<const ListedSession> sessions, Shard shard);

struct IndexOutcome {
  size_t written = 0;
  size_t current = 0;  // Hosts whose index was there already.
  std::vector<Problem> problems;
};

enum class Rewrite { kWhatIsStale, kAll };

// `on_progress` is called from any thread with the number of files that are done.
IndexOutcome WriteIndex(std::span<const HostFile> files, Rewrite rewrite,
                        const std::function<void(size_t done)>& on_progress);

}  // namespace fleetprof

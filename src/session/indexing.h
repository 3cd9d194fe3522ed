// Writes what is derived from each profile beside it, so that no viewer has to read the profile.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "session/load.h"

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

IndexOutcome WriteIndex(std::span<const HostFile> files, Rewrite rewrite,
                        const OnProgress& on_progress);

}  // namespace fleetprof

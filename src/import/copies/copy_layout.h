// The planes and tracks of one host in a JSON copy of its profile.
#pragma once

#include <absl/container/flat_hash_map.h>
#include <optional>
#include <vector>
#include "import/chrome/outline.h"
#include "model/intervals.h"

namespace fleetprof {

struct CopyLayout {
  struct ProgramSpan {
    Interval span;
    uint64_t program_id;
  };
  struct Process {
    std::string plane;
    std::vector<ProgramSpan> programs;  // In order of their starts.
  };
  struct Thread {
    size_t process;
    int64_t id;
    std::string name;
  };

  std::string host;  // Empty unless the copy names it.
  std::vector<Process> processes;
  std::vector<Thread> threads;
  // By pid and tid. An export spreads a track whose events overlap over several tids.
  absl::flat_hash_map<std::pair<int64_t, int64_t>, size_t> thread_of;
  bool is_pytorchs = false;

  // Null for an event of another host.
  const Thread* ThreadOf(const ChromeEvent& event) const;
};

// Of an export with several hosts, `part` is the id of one of its outline's parts.
absl::StatusOr<CopyLayout> ReadCopyLayout(const FileReader& file, TraceWriter writer,
                                          std::optional<int64_t> part);

}  // namespace fleetprof

// Which events have an argument of which name, so that a query can go name by name with no sort.
#pragma once

#include <map>
#include <string>

#include "query/context.h"

namespace fleetprof::sql {

// Neighbouring events that have a name equally often.
struct NameRun {
  int64_t first_id;
  uint32_t events;
  uint32_t times;
};

// In SQLite's order of texts. Each list is in order of ids.
using RunsByName = std::map<std::string, SpillVector<NameRun>, std::less<>>;

// Reads the arguments of those events once, on all cores.
absl::StatusOr<RunsByName> FindArgumentNames(const Context& context, EventIndex& events,
                                             IdRange ids);

}  // namespace fleetprof::sql

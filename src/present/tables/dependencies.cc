#include "present/tables/definition.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceDependencies(const SessionView& session) {
  struct Sum {
    uint64_t count = 0;
    uint64_t waits = 0;
    double waited = 0;
  };
  using Key =
      std::tuple<size_t, Dependency::Kind, std::string_view, std::string_view, std::string_view>;
  std::map<Key, Sum> sums;
  for (const size_t h : session.selected) {
    const auto& [lanes, names, list] = session.hosts[h].dependencies;
    const Windows windows = session.WindowsOf(h);
    for (const Dependency& edge : list) {
      if (!windows.Holds(edge.to.time)) continue;
      Sum& sum = sums[{h, edge.kind, names[edge.name], lanes[edge.from.lane], lanes[edge.to.lane]}];
      sum = {sum.count + 1, sum.waits + (edge.waited > 0),
             sum.waited + static_cast<double>(edge.waited)};
    }
  }
  std::vector<std::pair<Key, Sum>> sorted(sums.begin(), sums.end());
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto& row) { return row.second.waited; });
  Answer answer;
  for (const auto& [key, sum] : sorted) {
    const auto& [host, kind, name, from, to] = key;
    answer.rows.push_back({session.hosts[host].name, NameOf(kind), from, to, sum.count, sum.waits,
                           ToMs(sum.waited), name});
  }
  return answer;
}

}  // namespace

TableDefinition DependenciesTable() {
  return {.name = "dependencies",
          .question = "Where do a host's threads and devices wait for each other?",
          .why_empty = "no launch, synchronisation or hand-over between threads was recorded",
          .columns = {{"host", Unit::kText, "The name of its file"},
                      {"kind", Unit::kText, "`launch`, `sync` or `queue`"},
                      {"source", Unit::kText,
                       "The thread that launches or gives, or the device that finishes"},
                      {"target", Unit::kText, "The device or thread that cannot go on before that"},
                      {"count", Unit::kCount, "On a GPU, only launches that end a pause count"},
                      {"waits", Unit::kCount, "Those in which the target had nothing to do"},
                      {"waited_ms", kMs, "For how long, summed"},
                      {"name", Unit::kLongText, "The call that launches, or that waits"}},
          .recipe = ReduceDependencies};
}

}  // namespace fleetprof

// How a table is declared. Text, CSV, JSON, the HTTP routes and docs/tables.md all follow from it.
#pragma once

#include <any>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "analysis/host_summary.h"
#include "base/status.h"
#include "table/table.h"

namespace fleetprof {

// One host, while its trace is in memory.
struct HostTrace {
  const Trace& trace;
  const HostSummary& summary;
  // Events count if they start in here.
  Interval window;

  bool Counts(Picos start) const { return start >= window.begin && start < window.end; }
};

struct TableDefinition {
  std::string name;
  std::string question;
  std::string why_empty;
  std::vector<TableColumn> columns;

  // Takes what the table needs from one host, with no knowledge of the others. Called from several
  // threads at once. A table that needs only the hosts' summaries has none.
  std::function<absl::StatusOr<std::any>(const HostTrace&)> map;
  // `parts` lie beside `hosts`. The summaries' steps are only those that were asked for.
  std::function<Rows(std::span<const HostSummary> hosts, std::span<const std::any> parts)> reduce;
};

// Each is defined in the file of its name.
TableDefinition HostsTable();
TableDefinition StepsTable();
TableDefinition KernelsTable();

inline std::vector<TableDefinition> AllTables() {
  return {HostsTable(), StepsTable(), KernelsTable()};
}

}  // namespace fleetprof

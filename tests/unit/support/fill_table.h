// Asks built traces for a table, as the command line would.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "session/session.h"
#include "support/temp_dir.h"
#include "support/xspace_builder.h"

namespace fleetprof::test {

using Hosts = std::map<std::string, XSpaceBuilder>;

inline absl::StatusOr<FilledTable> Fill(const Hosts& hosts, std::string_view name,
                                        const Selection& selection = {}) {
  std::map<std::string, std::string> profiles;
  for (const auto& [host, space] : hosts) profiles[host] = space.Bytes();
  FP_ASSIGN_OR_RETURN(const auto kept, Session::FromBytes(profiles).table(name, selection));
  return FilledTable(*kept);
}

// Each row as a line of CSV, cut down to the columns named.
inline std::vector<std::string> Lines(const absl::StatusOr<FilledTable>& filled,
                                      const std::vector<std::string>& columns) {
  const Table& table = filled.value().table;
  std::vector<std::string> lines;
  for (const Cells& row : table.rows) {
    Table line{.rows = {{}}};
    for (const std::string& name : columns) {
      const auto column = std::ranges::find(table.columns, name, &TableColumn::name);
      line.rows[0].push_back(row.at(column - table.columns.begin()));
      line.columns.push_back(*column);
    }
    const std::string csv = ToCsv(line);
    const size_t begin = csv.find('\n') + 1;
    lines.push_back(csv.substr(begin, csv.size() - begin - 2));
  }
  return lines;
}

}  // namespace fleetprof::test

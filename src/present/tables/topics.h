// How the tables are offered to someone who browses them.
#pragma once

#include <string_view>
#include <vector>

#include "present/tables/definition.h"

namespace fleetprof {

struct TableTopic {
  std::string name;
  std::vector<TableDefinition> tables;
};

// AllTables, under headings.
const std::vector<TableTopic>& AllTopics();

// The members of `Focus` that change a table's rows.
std::vector<std::string_view> FocusTakenBy(std::string_view table);

}  // namespace fleetprof

// Fills tables from a session, for all of its hosts and steps or for some.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "present/tables/definition.h"
#include "session/discovery/discovery.h"

namespace fleetprof {

struct Selection {
  std::vector<std::string> hosts;  // Empty for all.
  std::optional<StepRange> steps;
  Focus focus;
};

// Names with commas between them.
std::vector<std::string> ParseHostList(std::string_view text);

// NOT_FOUND if the session lacks one of them.
absl::Status CheckHosts(const ListedSession& session, const std::vector<std::string>& hosts);

// "12", "10-20", "10-" or "-20".
absl::StatusOr<StepRange> ParseStepRange(std::string_view text);

// NOT_FOUND, with the names that there are.
absl::StatusOr<TableDefinition> FindTable(std::string_view name);

struct FilledTable {
  Table table;
  std::string why_empty;  // Empty if it has rows.
  std::vector<std::string> notes;
};

struct FilledTables {
  std::vector<FilledTable> tables;  // Beside their definitions.
  size_t hosts_read = 0;
  std::vector<Problem> problems;
};

// Reads each file that is needed once. NOT_FOUND if the session lacks a selected host. Where there
// is one definition its error is returned; among several, that table is empty for that reason.
// What is new goes into the disk cache. Given `key_to_keep`, that is set instead, and the storing
// is the caller's.
absl::StatusOr<FilledTables> FillTables(const ListedSession& session,
                                        std::span<const TableDefinition> definitions,
                                        const Selection& selection,
                                        std::optional<std::string>* key_to_keep = nullptr);

// A row for each table: what it answers, and how many rows it has or why it has none.
Table ListOfTables(std::span<const TableDefinition> definitions, const FilledTables& filled);

}  // namespace fleetprof

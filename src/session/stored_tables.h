// Finished tables in the disk cache, under the versions of all their session's files.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "session/tables.h"

namespace fleetprof::stored {

// Differs for each table and selection, whatever the order of its hosts.
std::string SelectionKey(std::string_view table, Selection selection);

std::string TablesKey(const ListedSession& session, std::span<const TableDefinition> definitions,
                      const Selection& selection);

std::optional<FilledTables> FindTables(const std::string& key,
                                       std::span<const TableDefinition> definitions);

// Tables so large that writing them would hold up the answer, or strain the memory limit, are not
// kept.
void KeepTables(const std::string& key, std::span<const FilledTable> tables, size_t hosts_read,
                const std::vector<Problem>& problems);

}  // namespace fleetprof::stored

// Filled tables, kept under the version of their session's files and their selection.
#pragma once

#include <atomic>
#include <memory>

#include "base/result_cache.h"
#include "session/tables.h"
#include "table/arrange.h"

namespace fleetprof {

struct KeptTable : FilledTable {
  std::vector<Problem> problems;
  uint64_t serial = 0;  // Differs for each filling.
  size_t hosts_read = 0;
  std::string session_version;
};

// Thread-safe. Callers that want one table at once share its filling.
class TableCache {
 public:
  using TablePointer = std::shared_ptr<const KeptTable>;

  // Tables other than the latest stay in memory as far as `memory_budget` bytes allow.
  explicit TableCache(size_t memory_budget);

  // Fills again a table that failed or had unreadable files, whose cause may have passed.
  absl::StatusOr<TablePointer> Open(const ListedSession& session, const TableDefinition& definition,
                                    const Selection& selection = {});
  // The table that Open last gave, or a new one if that is no longer held.
  absl::StatusOr<TablePointer> Get(const ListedSession& session, const TableDefinition& definition,
                                   const Selection& selection = {});

  // ListOfTables for all tables, from one reading of the files. It keeps the tables that it fills.
  absl::StatusOr<TablePointer> OpenList(const ListedSession& session,
                                        const Selection& selection = {});

  // Kept, so that the next page of a large table needs no sorting.
  absl::StatusOr<std::shared_ptr<const RowOrder>> OrderOf(const KeptTable& table,
                                                          const Arrangement& arrangement);

  // Drops what was made from any other version of a session.
  void KeepOnly(const std::set<std::string>& versions);

 private:
  using Outcome = absl::StatusOr<KeptTable>;

  Outcome FillList(const ListedSession& session, const Selection& selection);

  std::atomic<uint64_t> fillings_ = 0;
  ResultCache<Outcome> tables_;
  ResultCache<absl::StatusOr<RowOrder>> orders_;
};

}  // namespace fleetprof

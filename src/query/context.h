#pragma once

#include <chrono>
#include <memory>
#include <set>

#include "query/event_index.h"
#include "query/query.h"

namespace fleetprof::sql {

// What the tables and functions of one running query share.
class Context {
 public:
  Context(const Session& session, const QueryLimits& limits);

  absl::StatusOr<EventIndex*> Events();
  Session::TableOrError Fill(const TableDefinition& definition, const Selection& selection);

  // Not OK once the query is to stop.
  absl::Status CheckLimits() const;

  // SQLite carries no status through its callbacks, so the first failure waits here.
  void RecordFailure(const absl::Status& status) { failure_.Update(status); }
  const absl::Status& failure() const { return failure_; }

  // The tables that the statement names, as SQLite comes upon them.
  std::vector<const SqlTable*>& named_tables() { return named_tables_; }
  QueryOutcome& outcome() { return outcome_; }

 private:
  using Clock = std::chrono::steady_clock;

  absl::Status AddProblems(const std::vector<Problem>& problems, size_t hosts_read);
  void AddNote(const std::string& table, const std::string& note);

  const Session& session_;
  const QueryLimits& limits_;
  Clock::time_point started_ = Clock::now();  // Moved on by the time that does not count.
  std::unique_ptr<EventIndex> events_;
  std::set<std::string> filled_tables_;
  std::set<std::string> already_said_;
  std::vector<const SqlTable*> named_tables_;
  QueryOutcome outcome_;
  absl::Status failure_;
};

}  // namespace fleetprof::sql

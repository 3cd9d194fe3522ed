#include "query/context.h"

#include <fmt/core.h>

#include "base/time.h"
#include "session/load.h"

namespace fleetprof::sql {

Context::Context(const Session& session, const QueryLimits& limits)
    : session_(session), limits_(limits) {}

absl::StatusOr<EventIndex*> Context::Events() {
  if (events_ != nullptr) return events_.get();
  const Clock::time_point before = Clock::now();
  std::shared_ptr<const Timeline> timeline = session_.events();
  try {
    timeline->ReadWhole();
  } catch (const ReadFailure& failure) {
    return failure.status;
  }
  started_ += Clock::now() - before;
  FP_RETURN_IF_ERROR(AddProblems(timeline->problems, timeline->hosts.size()));
  events_ = std::make_unique<EventIndex>(std::move(timeline));
  return events_.get();
}

Session::TableOrError Context::Fill(const TableDefinition& definition, const Selection& selection) {
  FP_RETURN_IF_ERROR(CheckLimits());
  const Clock::time_point before = Clock::now();
  FP_ASSIGN_OR_RETURN(std::shared_ptr<const KeptTable> filled,
                      session_.table(definition.name, selection));
  if (filled_tables_.insert(definition.name).second) started_ += Clock::now() - before;
  FP_RETURN_IF_ERROR(AddProblems(filled->problems, filled->hosts_read));

  if (filled->table.rows.empty()) AddNote(definition.name + " has no rows", filled->why_empty);
  for (const std::string& note : filled->notes) AddNote(definition.name, note);
  return filled;
}

absl::Status Context::CheckLimits() const {
  if (limits_.cancelled()) return absl::CancelledError("the query was cancelled");
  if (!limits_.time || Clock::now() - started_ < *limits_.time) return absl::OkStatus();
  return absl::DeadlineExceededError(
      fmt::format("the query was stopped at its time limit of {}. Narrow it by host, name, step or "
                  "time, or run it with fleetprof query, which has no limit",
                  FormatMilliseconds(static_cast<double>(limits_.time->count()))));
}

absl::Status Context::AddProblems(const std::vector<Problem>& problems, size_t hosts_read) {
  if (hosts_read == 0) return NothingReadable(problems);
  for (const Problem& problem : problems) {
    if (already_said_.insert(problem.file + '\n' + problem.message).second) {
      outcome_.problems.push_back(problem);
    }
  }
  return absl::OkStatus();
}

void Context::AddNote(const std::string& table, const std::string& note) {
  std::string text = fmt::format("{}: {}", table, note);
  if (already_said_.insert(text).second) outcome_.notes.push_back(std::move(text));
}

}  // namespace fleetprof::sql

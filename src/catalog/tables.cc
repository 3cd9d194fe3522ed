#include "catalog/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <mutex>

#include "base/text.h"
#include "catalog/load.h"

namespace fleetprof {
namespace {

absl::StatusOr<Session> WithHosts(Session session, const std::vector<std::string>& hosts) {
  if (hosts.empty()) return session;
  for (const std::string& host : hosts) {
    if (std::ranges::count(session.files, host, &HostFile::host) > 0) continue;
    return absl::NotFoundError(fmt::format("{} has no host called '{}'; its first is '{}'",
                                           session.name, host, session.files.front().host));
  }
  std::erase_if(session.files,
                [&](const HostFile& file) { return !std::ranges::count(hosts, file.host); });
  session.problems.clear();
  return session;
}

// Leaves `bound` as it is for empty text.
bool ParseBound(std::string_view text, int64_t& bound) {
  text = Trim(text);
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), bound);
  return text.empty() || (error == std::errc() && rest == text.end() && bound >= 0);
}

}  // namespace

std::vector<std::string> ParseHostList(std::string_view text) {
  std::vector<std::string> hosts;
  for (const std::string_view name : Split(text, ",")) hosts.emplace_back(Trim(name));
  return hosts;
}

absl::StatusOr<StepRange> ParseStepRange(std::string_view text) {
  const size_t dash = text.find('-');
  StepRange range;
  if (!Trim(text).empty() && ParseBound(text.substr(0, dash), range.first) &&
      ParseBound(text.substr(dash + 1), range.last) && range.first <= range.last) {
    return range;
  }
  return absl::InvalidArgumentError(
      fmt::format("'{}' is not a range of steps, such as 12, 10-20 or 10-", text));
}

absl::StatusOr<TableDefinition> FindTable(std::string_view name) {
  std::vector<std::string> names;
  for (TableDefinition& definition : AllTables()) {
    if (definition.name == ToLower(name)) return std::move(definition);
    names.push_back(definition.name);
  }
  return absl::NotFoundError(
      fmt::format("there is no table called '{}'; there are {}", name, fmt::join(names, ", ")));
}

absl::StatusOr<FilledTables> FillTables(const Session& session,
                                        std::span<const TableDefinition> definitions,
                                        const Selection& selection) {
  FP_ASSIGN_OR_RETURN(const Session selected, WithHosts(session, selection.hosts));
  std::mutex mutex;
  std::map<std::string, std::vector<std::any>> parts_by_host;
  const auto map_host = [&](const Trace& trace, const HostSummary& summary) -> absl::Status {
    const Interval window =
        selection.steps ? summary.steps.Span() : Interval{-kMaxPicos, kMaxPicos};
    std::vector<std::any> parts(definitions.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!definitions[i].map) continue;
      FP_ASSIGN_OR_RETURN(parts[i], definitions[i].map({trace, summary, window}));
    }
    const std::lock_guard lock(mutex);
    parts_by_host[summary.name] = std::move(parts);
    return absl::OkStatus();
  };
  LoadedHosts loaded = LoadHosts(selected, {.steps = selection.steps, .visit = map_host});

  const auto has_steps = [](const HostSummary& host) { return !host.steps.list.empty(); };
  const char* common_cause = loaded.summaries.empty() ? "no file could be read" : nullptr;
  if (common_cause == nullptr && selection.steps &&
      std::ranges::none_of(loaded.summaries, has_steps)) {
    common_cause = "no step lies in that range";
  }
  FilledTables filled{.hosts_read = loaded.summaries.size(),
                      .problems = std::move(loaded.problems)};
  for (size_t i = 0; i < definitions.size(); ++i) {
    std::vector<std::any> parts;
    for (const HostSummary& host : loaded.summaries) {
      parts.push_back(std::move(parts_by_host[host.name][i]));
    }
    Rows rows = definitions[i].reduce(loaded.summaries, parts);
    std::string why_empty = !rows.empty()  ? ""
                            : common_cause ? common_cause
                                           : definitions[i].why_empty;
    filled.tables.push_back({{definitions[i].columns, std::move(rows)}, std::move(why_empty)});
  }
  return filled;
}

Table ListOfTables(std::span<const TableDefinition> definitions, const FilledTables& filled) {
  Table list{.columns = {{"name", Unit::kText},
                         {"question", Unit::kText},
                         {"rows", Unit::kCount},
                         {"why_empty", Unit::kText}}};
  for (size_t i = 0; i < definitions.size(); ++i) {
    const auto& [table, why_empty] = filled.tables[i];
    list.rows.push_back({definitions[i].name, definitions[i].question, table.rows.size(),
                         why_empty.empty() ? Cell() : why_empty});
  }
  return list;
}

}  // namespace fleetprof

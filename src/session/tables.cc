#include "session/tables.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "analysis/host/op_totals.h"
#include "base/discard.h"
#include "base/number.h"
#include "base/text.h"
#include "session/load.h"
#include "session/stored_tables.h"

namespace fleetprof {
namespace {

// Runs the two stages of several tables' recipes.
class TableFiller {
 public:
  using Parts = std::map<const void*, std::any>;

  TableFiller(std::span<const TableDefinition> definitions, const Selection& selection,
              size_t files)
      : definitions_(definitions),
        selection_(selection),
        hosts_(selection.hosts.begin(), selection.hosts.end()),
        parts_by_file_(files) {}

  ListedSession FilesNeeded(ListedSession session) const {
    if (hosts_.empty() || std::ranges::any_of(definitions_, &TableDefinition::reads_all_hosts)) {
      return session;
    }
    std::erase_if(session.files, [&](const HostFile& file) { return !IsSelected(file.host); });
    session.problems.clear();
    return session;
  }

  absl::Status Map(size_t file, HostReader& reader) {
    const auto maps = [](const TableDefinition& each) { return each.recipe.map_id() != nullptr; };
    if (!IsSelected(reader.host().host) || std::ranges::none_of(definitions_, maps)) {
      return absl::OkStatus();
    }
    FP_RETURN_IF_ERROR(reader.Read());

    const HostView host{*reader.model(), reader.summary(), selection_.focus, selection_.steps,
                        reader.programs()};
    Parts& parts = parts_by_file_[file];
    for (const TableDefinition& definition : definitions_) {
      const void* id = definition.recipe.map_id();
      if (id == nullptr || parts.contains(id)) continue;
      FP_ASSIGN_OR_RETURN(parts[id], definition.recipe.Map(host));
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::vector<FilledTable>> Reduce(const LoadedJob& job) {
    const std::vector<HostSummary>& hosts = job.summaries;
    SessionView session{
        hosts, job.clocks, {}, selection_.steps.value_or(StepRange()), selection_.focus};
    for (size_t h = 0; h < hosts.size(); ++h) {
      if (IsSelected(hosts[h].name)) session.selected.push_back(h);
    }
    const bool is_partial =
        std::ranges::any_of(session.selected, [&](size_t h) { return hosts[h].partial; });
    std::vector<FilledTable> tables;
    for (const TableDefinition& definition : definitions_) {
      absl::StatusOr<Answer> answer = AnswerOf(definition, session, job.files);
      if (!answer.ok() && definitions_.size() == 1) return answer.status();
      if (!answer.ok()) answer = Answer{.why_empty = MessageOf(answer.status())};
      if (answer->why_empty.empty()) answer->why_empty = definition.why_empty;
      if (!answer->rows.empty()) answer->why_empty.clear();
      if (is_partial && !answer->rows.empty()) {
        answer->notes.emplace_back("The capture dropped events, so these totals are partial.");
      }
      tables.push_back({{definition.columns, std::move(answer->rows)},
                        std::move(answer->why_empty),
                        std::move(answer->notes)});
    }
    return tables;
  }

  std::vector<Parts> TakeParts() && { return std::move(parts_by_file_); }

 private:
  bool IsSelected(const std::string& host) const { return hosts_.empty() || hosts_.contains(host); }

  absl::StatusOr<Answer> AnswerOf(const TableDefinition& definition, const SessionView& session,
                                  std::span<const size_t> files) {
    if (session.selected.empty()) return Answer{.why_empty = "no file could be read"};
    std::vector<const std::any*> parts;
    bool has_steps = false;
    for (const size_t h : session.selected) {
      parts.push_back(&parts_by_file_[files[h]][definition.recipe.map_id()]);
      has_steps = has_steps || session.hosts[h].steps.Span(session.steps).length() > 0;
    }
    FP_ASSIGN_OR_RETURN(Answer answer, definition.recipe.Reduce(session, parts));
    if (selection_.steps && !has_steps) answer.why_empty = "no step lies in that range";
    return answer;
  }

  const std::span<const TableDefinition> definitions_;
  const Selection& selection_;
  const std::set<std::string> hosts_;

  std::vector<Parts> parts_by_file_;
};

// Leaves `bound` as it is for empty text.
bool ParseBound(std::string_view text, int64_t& bound) {
  text = Trim(text);
  if (!text.empty()) bound = NumberIn<int64_t>(text).value_or(-1);
  return text.empty() || bound >= 0;
}

}  // namespace

std::vector<std::string> ParseHostList(std::string_view text) {
  std::vector<std::string> hosts;
  for (const std::string_view name : Split(text, ",")) hosts.emplace_back(Trim(name));
  return hosts;
}

absl::Status CheckHosts(const ListedSession& session, const std::vector<std::string>& hosts) {
  for (const std::string& host : hosts) {
    if (std::ranges::count(session.files, host, &HostFile::host) > 0) continue;
    if (session.files.empty()) return NothingReadable(session.problems);
    return absl::NotFoundError(fmt::format("{} has no host called '{}'; its first is '{}'",
                                           session.name, host, session.files.front().host));
  }
  return absl::OkStatus();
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
  std::string wanted = ToLower(name);
  std::ranges::replace(wanted, '-', '_');
  for (const TableDefinition& definition : AllTables()) {
    if (definition.name == wanted) return definition;
    names.push_back(definition.name);
  }
  return absl::NotFoundError(
      fmt::format("there is no table called '{}'; there are {}", name, fmt::join(names, ", ")));
}

absl::StatusOr<FilledTables> FillTables(const ListedSession& session,
                                        std::span<const TableDefinition> definitions,
                                        const Selection& selection,
                                        std::optional<std::string>* key_to_keep) {
  FP_RETURN_IF_ERROR(CheckHosts(session, selection.hosts));
  TableFiller filler(definitions, selection, session.files.size());
  const ListedSession needed = filler.FilesNeeded(session);
  const std::string key = stored::TablesKey(needed, definitions, selection);
  if (std::optional<FilledTables> kept = stored::FindTables(key, definitions)) {
    return *std::move(kept);
  }
  LoadedJob loaded = LoadJob(needed, {.visit = std::bind_front(&TableFiller::Map, &filler),
                                      .needs_only_steps = std::ranges::all_of(
                                          definitions, &TableDefinition::needs_only_steps)});
  FP_ASSIGN_OR_RETURN(std::vector<FilledTable> tables, filler.Reduce(loaded));
  FilledTables filled{std::move(tables), loaded.summaries.size(), std::move(loaded.problems)};
  if (loaded.is_lasting && key_to_keep != nullptr) {
    *key_to_keep = key;
  } else if (loaded.is_lasting) {
    stored::KeepTables(key, filled.tables, filled.hosts_read, filled.problems);
  }
  Discard(std::move(filler).TakeParts());
  return filled;
}

Table ListOfTables(std::span<const TableDefinition> definitions, const FilledTables& filled) {
  Table list{.columns = {{"name", Unit::kText},
                         {"question", Unit::kText},
                         {"rows", Unit::kCount},
                         {"why_empty", Unit::kText}}};
  for (size_t i = 0; i < definitions.size(); ++i) {
    const FilledTable& each = filled.tables[i];
    list.rows.push_back({definitions[i].name, definitions[i].question, each.table.rows.size(),
                         TextOrNone(each.why_empty)});
  }
  return list;
}

}  // namespace fleetprof

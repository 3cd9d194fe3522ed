#include "query/query.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "base/open_file_limit.h"
#include "base/standard_error.h"
#include "base/text.h"
#include "base/typed_input.h"
#include "cli/arrow_output.h"
#include "cli/commands.h"
#include "cli/listing.h"
#include "cli/memory_flag.h"
#include "cli/session_choice.h"
#include "table/export.h"

namespace fleetprof::cli {
namespace {

struct QueryFlags {
  std::string path;
  std::vector<std::string> words;  // After the first path: any more paths, and then the query.
  std::string sql;
  SessionChoice choice;
  bool json = false;
  bool csv = false;
  bool arrow = false;
  bool wide = false;
};

// Six decimals are a nanosecond of a time in milliseconds.
int DecimalsOf(double number) {
  const std::string text = fmt::format("{:.6f}", number);
  return static_cast<int>(text.find_last_not_of('0') - text.find('.'));
}

// SQL's numbers are shown as they are, with their points in line, and not rounded to a unit.
void SpellOutNumbers(Table& table, size_t column) {
  const auto has_usual_size = [](double number) {
    return number == 0 || (std::abs(number) >= 1e-6 && std::abs(number) < 1e15);
  };
  int decimals = 0;
  for (const Cells& row : table.rows) {
    const auto* number = std::get_if<double>(&row[column].value());
    if (number != nullptr) decimals = std::max(decimals, DecimalsOf(*number));
  }
  for (Cells& row : table.rows) {
    if (const auto* whole = std::get_if<int64_t>(&row[column].value())) {
      row[column] = std::to_string(*whole);
    } else if (const auto* number = std::get_if<double>(&row[column].value())) {
      row[column] = has_usual_size(*number) ? fmt::format("{:.{}f}", *number, decimals)
                                            : fmt::format("{:.6g}", *number);
    }
  }
}

// Prints batches as one document, so that memory does not grow with the result.
class ResultPrinter {
 public:
  explicit ResultPrinter(const QueryFlags& options) : options_(options) {}

  void Print(Table batch) {
    Write(options_.json ? Json(batch) : options_.csv ? Csv(batch) : Text(std::move(batch)));
    is_first_ = false;
  }

  void PrintWhole(const ColumnarTable& table) const {
    const auto write = [](std::string_view text) {
      Write(text);
      return std::ferror(stdout) == 0 ? absl::OkStatus() : absl::CancelledError("");
    };
    (options_.json ? WriteWholeJson : WriteWholeCsv)(table, write).IgnoreError();
  }

  void Finish(size_t rows) const {
    if (options_.json && !is_first_) Write(rows == 0 ? "]\n" : "\n]\n");
    std::fflush(stdout);
  }

 private:
  static void Write(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

  std::string Json(const Table& batch) const {
    std::string json = ToJson(batch);
    json.erase(json.find_last_of("[}") + 1);
    if (!is_first_) json[0] = ',';
    return json;
  }

  std::string Csv(const Table& batch) const {
    return ToCsv(batch).substr(is_first_ ? 0 : ToCsv({batch.columns}).size());
  }

  std::string Text(Table batch) const {
    for (size_t c = 0; c < batch.columns.size(); ++c) {
      SpellOutNumbers(batch, c);
      Unit& unit = batch.columns[c].unit;
      if (unit == Unit::kText && !options_.wide) unit = Unit::kLongText;
    }
    return (is_first_ ? "" : "\n") + ToText(batch);
  }

  const QueryFlags& options_;
  bool is_first_ = true;
};

absl::StatusOr<QueryOutcome> PrintAnswer(const Session& session, const QueryFlags& options) {
  if (options.arrow) return RunColumnarQuery(session, options.sql, PrintArrow);
  ResultPrinter printer(options);
  const QueryLimits limits{.cancelled = [] { return ferror_unlocked(stdout) != 0; }};
  ColumnSink take_whole;
  if (options.json || options.csv)
    take_whole = std::bind_front(&ResultPrinter::PrintWhole, &printer);
  FP_ASSIGN_OR_RETURN(QueryOutcome outcome,
                      RunQuery(session, options.sql, limits,
                               std::bind_front(&ResultPrinter::Print, &printer), take_whole));
  printer.Finish(outcome.rows);
  return outcome;
}

Exit Ask(const ListedSession& session, const QueryFlags& options) {
  const absl::StatusOr<QueryOutcome> outcome = PrintAnswer(Session(session), options);
  // Output that cannot be written is reported on the way out.
  if (absl::IsCancelled(outcome.status())) return Exit::kFailed;
  if (absl::IsInvalidArgument(outcome.status())) return Fail(outcome.status(), Exit::kUsage);
  if (!outcome.ok()) return Fail(outcome.status());
  PrintProblems(outcome->problems);
  for (const std::string& note : outcome->notes) PrintToStderr("{}\n", ToPrintable(note));
  return ExitFor(session.files.size(), outcome->problems);
}

Exit AnswerQuery(QueryFlags& options) {
  if (options.json && options.csv) {
    return Fail(absl::InvalidArgumentError("choose --json or --csv"), Exit::kUsage);
  }
  if (options.arrow) {
    const absl::Status fit = CheckArrowOutput(options.json || options.csv);
    if (!fit.ok()) return Fail(fit, Exit::kUsage);
  }
  options.sql = options.words.back();
  options.choice.paths = {options.path};
  options.choice.paths.insert(options.choice.paths.end(), options.words.begin(),
                              options.words.end() - 1);
  if (options.sql == "-") {
    constexpr size_t kLargestInput = 16'000'000;
    absl::StatusOr<std::string> typed = ReadStandardInput(kLargestInput);
    if (!typed.ok()) return Fail(typed.status(), Exit::kUsage);
    options.sql = *std::move(typed);
    // Only a line feed ends a comment, which would swallow the clauses after it.
    if (options.sql.find('\n') == std::string::npos) std::ranges::replace(options.sql, '\r', '\n');
  }
  // Each host's file stays open, to read arguments from.
  RaiseOpenFileLimit();
  return WithSession(options.choice,
                     [&](const ListedSession& session) { return Ask(session, options); });
}

}  // namespace

Command QueryCommand() {
  const auto options = std::make_shared<QueryFlags>();
  return {.name = "query",
          .summary = "Ask in SQL about a session's events and tables",
          .operands = "PATH... SQL",
          .example =
              "fleetprof query ~/logs \"SELECT name, sum(self_us) FROM events GROUP BY 1 "
              "ORDER BY 2 DESC LIMIT 10\"",
          .flags = {{"PATH", "", kPathsHelp, &options->path, true},
                    {"SQL", "", "One SELECT, or - for standard input; try 'SELECT * FROM columns'",
                     &options->words, true},
                    {"--session", "NAME", "The session to ask about (default: the newest)",
                     &options->choice.name},
                    NoMergeFlag(&options->choice.no_merge),
                    MemoryLimitFlag(),
                    {"--wide", "", "Print long text in full", &options->wide},
                    {"--json", "", "Print a JSON list of row objects", &options->json},
                    {"--csv", "", "Print CSV", &options->csv},
                    ArrowFlag(&options->arrow)},
          .run = [options] { return AnswerQuery(*options); }};
}

}  // namespace fleetprof::cli

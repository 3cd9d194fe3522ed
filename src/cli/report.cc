
#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/progress.h"
#include "base/standard_error.h"
#include "base/text.h"
#include "cli/arrow_output.h"
#include "cli/commands.h"
#include "cli/flag_values.h"
#include "cli/listing.h"
#include "cli/memory_flag.h"
#include "cli/report_text.h"
#include "cli/session_choice.h"
#include "session/json.h"
#include "session/session.h"
#include "table/export.h"

namespace fleetprof::cli {
namespace {

struct ReportFlags {
  SessionChoice choice;
  bool json = false;
  bool csv = false;
  bool arrow = false;
  bool wide = false;
  std::optional<std::string> table;
  Selection selection;
  std::optional<size_t> limit;
  ModelWork work;
};

absl::StatusOr<std::shared_ptr<const Report>> ReportWithProgress(const Session& session,
                                                                 std::optional<StepRange> steps) {
  Progress progress;
  const std::string files = CountOf(session.listed().files.size(), "file");
  const OnProgress show = [&](size_t done) {
    progress.Update(fmt::format("Read {} of {}", done, files));
  };
  return steps ? session.report_on(*steps, show) : session.report(WithGrid::kNo, show);
}

Exit PrintSummary(const Session& session, const ReportFlags& options) {
  const auto made = ReportWithProgress(session, options.selection.steps);
  if (!made.ok()) return Fail(made.status());
  const std::shared_ptr<const Report>& report = *made;
  PrintProblems(report->problems);
  if (options.json) {
    fmt::print("{}\n", ReportJson(*report, 2, options.work, options.limit));
  } else {
    fmt::print("{}", ReportText(*report, options.work, options.limit));
  }
  return ExitFor(report->summary.hosts.size(), report->problems);
}

// With no name, the list of tables.
Exit PrintTable(const Session& session, const ReportFlags& options) {
  const std::string& name = *options.table;
  const Session::TableOrError kept = name.empty() ? session.list_of_tables(options.selection)
                                                  : session.table(name, options.selection);
  if (!kept.ok()) return Fail(kept.status());
  const KeptTable& filled = **kept;
  PrintProblems(filled.problems);

  std::vector<std::string> notes = filled.notes;
  const size_t rows = filled.table.rows.size();
  std::optional<Table> first_rows;
  if (options.limit && *options.limit < rows) {
    const auto begin = filled.table.rows.begin();
    first_rows = {filled.table.columns, {begin, begin + static_cast<ptrdiff_t>(*options.limit)}};
    notes.insert(notes.begin(), LeftOutNote(rows - *options.limit, rows));
  }
  const Table& table = first_rows ? *first_rows : filled.table;
  if (rows == 0) {
    PrintToStderr("{} has no rows: {}\n", FindTable(name)->name, ToPrintable(filled.why_empty));
  }
  if (options.arrow) {
    PrintArrow(ToColumnar(table));
  } else if (options.json || options.csv) {
    const auto print = [](std::string_view text) {
      fmt::print("{}", text);
      return absl::OkStatus();
    };
    (options.json ? WriteJson : WriteCsv)(table, EveryRow(table), print).IgnoreError();
  } else if (!table.rows.empty()) {
    fmt::print("{}", ToText(table, options.wide ? TableColumn::kDetail : TableColumn::kMain));
    const size_t hidden =
        std::ranges::count(table.columns, TableColumn::kDetail, &TableColumn::rank);
    if (hidden > 0 && !options.wide) {
      notes.push_back(fmt::format("--wide shows {}.", CountOf(hidden, "more column")));
    }
  }
  std::fflush(stdout);
  for (const std::string& note : notes) PrintToStderr("{}\n", ToPrintable(note));
  return ExitFor(filled.hosts_read, filled.problems);
}

absl::Status CheckFlags(const ReportFlags& options) {
  if (options.json && options.csv) return absl::InvalidArgumentError("choose --json or --csv");
  if (options.arrow) {
    if (!options.table) return absl::InvalidArgumentError("--arrow needs --table");
    FP_RETURN_IF_ERROR(CheckArrowOutput(options.json || options.csv));
  }
  if (options.table && (options.work.flops || options.work.tokens))
    return absl::InvalidArgumentError(
        "--model-flops and --tokens are for the summary, without --table");
  if (options.table) {
    return options.table->empty() ? absl::OkStatus() : FindTable(*options.table).status();
  }
  const auto& [hosts, steps, focus] = options.selection;
  if (options.csv || options.wide || !hosts.empty() || !focus.program.empty() ||
      !focus.op.empty() || focus.depth) {
    return absl::InvalidArgumentError(
        "--csv, --wide, --hosts, --program, --op and --depth need --table");
  }
  return absl::OkStatus();
}

Exit RunReport(const ReportFlags& options) {
  if (const absl::Status flags = CheckFlags(options); !flags.ok()) return Fail(flags, Exit::kUsage);
  return WithSession(options.choice, [&](const ListedSession& session) {
    return (options.table ? PrintTable : PrintSummary)(Session(session), options);
  });
}

}  // namespace

Command ReportCommand() {
  const auto options = std::make_shared<ReportFlags>();
  Focus& focus = options->selection.focus;
  const FlagParser set_depth = [&focus](const std::string& text) {
    return IntegerIn(0, INT32_MAX, &focus.depth.emplace())(text);
  };
  return {
      .name = "report",
      .summary = "Show where the time went, and which host holds the others up",
      .operands = "PATH...",
      .example = "fleetprof report ~/logs --session run1/session_2026_12_25_10_00_00",
      .flags = {{"PATH", "", kPathsHelp, &options->choice.paths, true},
                {"--session", "NAME", "The session to report (default: the newest)",
                 &options->choice.name},
                NoMergeFlag(&options->choice.no_merge),
                {"--table", "[TABLE]", "Print one table, or list the tables", &options->table},
                HostsFlag("Only these hosts, in a table", &options->selection.hosts),
                StepsFlag("Only these steps; the summary explains them against a typical one",
                          &options->selection.steps),
                {"--program", "NAME", "The program that a table is about", &focus.program},
                {"--op", "NAME", "The op that a table is about", &focus.op},
                {"--depth", "N", "How far from that op to go, or how deep into a tree", set_depth},
                LimitFlag("Print only the first N rows of each table", &options->limit),
                {"--model-flops", "FLOPS",
                 "The model's FLOPs in one step of the whole job, such as 1.2e15; gives MFU",
                 Amount(&options->work.flops)},
                {"--tokens", "N",
                 "The tokens in one step of the whole job, such as 4M; gives tokens a second",
                 Amount(&options->work.tokens)},
                MemoryLimitFlag(),
                {"--wide", "", "Print all of a table's columns as text", &options->wide},
                {"--json", "", "Print JSON", &options->json},
                {"--csv", "", "Print a table as CSV", &options->csv},
                ArrowFlag(&options->arrow)},
      .run = [options] { return RunReport(*options); }};
}

}  // namespace fleetprof::cli


#include <fmt/core.h>

#include <algorithm>
#include <memory>

#include "base/interrupts.h"
#include "base/progress.h"
#include "base/standard_error.h"
#include "base/text.h"
#include "cli/arrow_output.h"
#include "cli/commands.h"
#include "cli/comment.h"
#include "cli/flag_values.h"
#include "cli/listing.h"
#include "cli/memory_flag.h"
#include "cli/output_file.h"
#include "cli/report_text.h"
#include "cli/session_choice.h"
#include "server/page/page.h"
#include "session/json.h"
#include "session/session.h"
#include "store/pending_file.h"
#include "table/export.h"

namespace fleetprof::cli {
namespace {

struct ReportFlags {
  SessionChoice choice;
  bool json = false;
  bool csv = false;
  bool arrow = false;
  bool markdown = false;
  bool wide = false;
  std::optional<std::string> html;
  std::optional<std::string> table;
  Selection selection;
  std::optional<size_t> limit;
  ModelWork work;
};

// What `read` gives, with a count of the files on standard error meanwhile.
template <typename Read>
auto ReadWithProgress(const Session& session, const Read& read) {
  Progress progress;
  const std::string files = CountOf(session.listed().files.size(), "file");
  return read([&](size_t done) { progress.Update(fmt::format("Read {} of {}", done, files)); });
}

Exit PrintSummary(const Session& session, const ReportFlags& options) {
  const std::optional<StepRange>& steps = options.selection.steps;
  const auto made = ReadWithProgress(session, [&](const OnProgress& show) {
    return steps ? session.report_on(*steps, show) : session.report(WithGrid::kNo, show);
  });
  if (!made.ok()) return Fail(made.status());
  const std::shared_ptr<const Report>& report = *made;
  PrintProblems(report->problems);
  if (options.json) {
    fmt::print("{}\n", ReportJson(*report, 2, options.work, options.limit));
  } else if (options.markdown) {
    fmt::print("{}", CommentOf(ReportDocument(*report, options.work, options.limit),
                               report->problems, options.limit ? MarkdownRoom() : kRoomOfSummary));
  } else {
    fmt::print("{}", ToText(ReportDocument(*report, options.work, options.limit)));
  }
  return ExitFor(report->summary.hosts.size(), report->problems);
}

absl::Status ReplaceFile(const Location& location, std::string_view bytes) {
  // Ctrl-C must not leave an unfinished file.
  const InterruptCounter interrupts(1);
  FP_ASSIGN_OR_RETURN(PendingFile file, PendingFile::Start(location.Parent()));
  FP_RETURN_IF_ERROR(file.Append(bytes));
  if (interrupts.count() > 0) return absl::CancelledError("interrupted; nothing was written");
  return file.Publish(location.Name(), IfExists::kReplace);
}

Exit WritePage(const Session& session, const ReportFlags& options) {
  std::optional<Location> file;
  if (options.html != "-") {
    const auto checked = FileToReplace(*options.html, session.listed(), {"--html", "report.html"});
    if (absl::IsInvalidArgument(checked.status())) return Fail(checked.status(), Exit::kUsage);
    if (!checked.ok()) return Fail(checked.status());
    file = *checked;
  }
  const absl::StatusOr<ReportPage> page = ReadWithProgress(session, [&](const OnProgress& show) {
    return MakeReportPage(session, {options.selection.steps, options.work, options.limit}, show);
  });
  if (!page.ok()) return Fail(page.status());
  PrintProblems(page->problems);
  if (page->hosts_read == 0)
    return Fail(absl::DataLossError("no file could be read, so no page was written"));
  if (!file) {
    fmt::print("{}", page->html);
  } else if (const absl::Status written = ReplaceFile(*file, page->html); written.ok()) {
    PrintToStderr("Wrote {} to {}.\n", FormatBytes(page->html.size()), ToPrintable(*options.html));
  } else {
    return Fail(written);
  }
  return ExitFor(page->hosts_read, page->problems);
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
    notes.insert(notes.begin(),
                 fmt::format("{} has no rows: {}", FindTable(name)->name, filled.why_empty));
  }
  const TableColumn::Rank lowest = options.wide ? TableColumn::kDetail : TableColumn::kMain;
  if (options.arrow) {
    PrintArrow(ToColumnar(table));
  } else if (options.json || options.csv) {
    const auto print = [](std::string_view text) {
      fmt::print("{}", text);
      return absl::OkStatus();
    };
    (options.json ? WriteJson : WriteCsv)(table, EveryRow(table), print).IgnoreError();
  } else if (options.markdown) {
    // The notes go with the table, to a reader who never sees standard error.
    Document document = {{.lowest = lowest, .sentences = std::exchange(notes, {})}};
    if (!table.rows.empty()) document.front().table = table;
    fmt::print("{}", CommentOf(std::move(document), filled.problems,
                               options.limit ? MarkdownRoom() : kRoomOfTable));
  } else if (!table.rows.empty()) {
    fmt::print("{}", ToText(table, lowest));
    const size_t hidden =
        std::ranges::count(table.columns, TableColumn::kDetail, &TableColumn::rank);
    if (hidden > 0 && !options.wide) {
      notes.push_back(fmt::format("--wide shows {}.", CountOf(hidden, "more column")));
    }
  }
  std::fflush(stdout);
  for (const std::string& note : notes) PrintToStderr("{}\n", ToPrintable(note));
  // Freeing each row would only hold up the end of the process.
  static auto* const until_exit = new std::vector<std::shared_ptr<const KeptTable>>;
  until_exit->push_back(*kept);
  return ExitFor(filled.hosts_read, filled.problems);
}

absl::Status CheckFlags(const ReportFlags& options) {
  if (options.json && options.csv) return absl::InvalidArgumentError("choose --json or --csv");
  const bool is_for_program = options.json || options.csv || options.arrow;
  if (options.markdown && is_for_program)
    return absl::InvalidArgumentError(
        "--markdown cannot be combined with --json, --csv or --arrow");
  if (options.html && (is_for_program || options.markdown || options.table)) {
    return absl::InvalidArgumentError(
        "--html writes the whole report as a page, so it cannot be combined with --table, --json, "
        "--csv, --arrow or --markdown");
  }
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
    if (options.html) return WritePage(Session(session), options);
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
  const FlagParser set_html = [&html = options->html](const std::string& text) {
    html = text;
    return absl::OkStatus();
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
                {"--html", "FILE", "Write one page that opens offline, to send to a colleague",
                 set_html},
                {"--markdown", "", "Print Markdown, for a pull request", &options->markdown},
                {"--json", "", "Print JSON", &options->json},
                {"--csv", "", "Print a table as CSV", &options->csv},
                ArrowFlag(&options->arrow)},
      .run = [options] { return RunReport(*options); }};
}

}  // namespace fleetprof::cli

#include "cli/report_text.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "cli/hardware_text.h"
#include "cli/listing.h"
#include "present/gaps.h"
#include "table/shorthands.h"
#include "table/table.h"

namespace fleetprof::cli {
namespace {

// Empty if there are none.
std::string UnusedDevices(const Summary& summary) {
  std::vector<std::string> names;
  for (const HostRow& host : summary.hosts) {
    for (const std::string& device : host.unused_devices)
      names.push_back(summary.hosts.size() > 1 ? host.name + " " + device : device);
  }
  return names.empty() ? ""
                       : SomeOf(std::vector<std::string_view>(names.begin(), names.end())) +
                             " ran next to nothing, which the means leave out";
}

// Only for a session that has steps.
std::string AboutSteps(const Summary& summary) {
  std::string text = fmt::format("{} {} {}, {} long", FormatCount(summary.step_count),
                                 summary.steps_inferred ? "inferred from runs of" : "named",
                                 summary.step_name, FormatMilliseconds(*summary.step_ms));
  if (summary.period_ms) return text + ", one every " + FormatMilliseconds(*summary.period_ms);
  // With no period, shares are of this length and not of the marker's.
  const std::string work = FormatMilliseconds(*summary.StepLength());
  if (work != FormatMilliseconds(*summary.step_ms))
    text += "; its work and the pauses around that take " + work;
  return text;
}

Passage SessionFacts(const Report& report, const ModelWork& work) {
  const Summary& summary = report.summary;
  std::vector<Fact> facts = {
      {"Session", fmt::format("{}: {}, {}", report.session, CountOf(summary.hosts.size(), "host"),
                              CountOf(summary.events, "event"))}};
  if (summary.duration_ms) facts.back().text += " in " + FormatMilliseconds(*summary.duration_ms);
  if (const std::optional<Latency>& requests = summary.requests) {
    facts.push_back(
        {"Requests",
         fmt::format("{}, {:.1f} a second; mean {}, p50 {}, p90 {}, p99 {}",
                     FormatCount(requests->count), requests->per_second,
                     FormatMilliseconds(requests->mean_ms), FormatMilliseconds(requests->p50_ms),
                     FormatMilliseconds(requests->p90_ms), FormatMilliseconds(requests->p99_ms))});
  }
  if (summary.step_ms) facts.push_back({"Steps", AboutSteps(summary)});
  if (summary.cut_steps > 0)
    facts.back().text += fmt::format("; {} cut by the capture and left out", summary.cut_steps);
  for (const StepKind& kind : summary.other_kinds) {
    facts.push_back({"", fmt::format("{} named {}, {} long", FormatCount(kind.count), kind.name,
                                     FormatMilliseconds(kind.mean_ms))});
  }
  if (std::string unused = UnusedDevices(summary); !unused.empty())
    facts.push_back({"Unused", std::move(unused)});
  if (summary.compile_ms > 0)
    facts.push_back({"Compiles", FormatMilliseconds(summary.compile_ms) + " of the capture"});
  std::ranges::move(HardwareFacts(summary, work), std::back_inserter(facts));
  return {.facts = std::move(facts), .title_width = std::string_view("Requests ").size()};
}

Table FindingsTable(const std::vector<Finding>& findings) {
  Table table{
      .columns = {{"Share", Unit::kShare}, {"Table", Unit::kText}, {"What to fix", Unit::kText}}};
  for (const Finding& finding : findings)
    table.rows.push_back({finding.share, finding.table, finding.text});
  return table;
}

Table BreakdownTable(const MeanBreakdown& breakdown) {
  const Breakdown& times = breakdown.times;
  Table table{.columns = {{breakdown.per_step ? "In a step" : "In the capture", Unit::kText},
                          {"Time", kMs},
                          {"Share", Unit::kShare}}};
  for (const BreakdownPart& part : kBreakdownParts) {
    const double ms = times.*part.time;
    if (ms == 0) continue;
    std::string name(part.key);
    std::ranges::replace(name, '_', ' ');
    table.rows.push_back({name, ms, Ratio(ms, times.Total())});
  }
  return table;
}

Table HostComparison(const Summary& summary) {
  Table table{.columns = {{"Host", Unit::kText},
                          {"Events", Unit::kCount},
                          {"Devices", Unit::kCount},
                          {"Step", kMs},
                          {"Compute", kMs},
                          {"Input", kMs},
                          {"Idle", kMs},
                          {"Collectives", kMs},
                          {"Waiting", kMs},
                          {"Clock", kMs},
                          {"±", kMs}}};
  for (const HostRow& host : summary.hosts) {
    const bool comparable =
        host.breakdown && host.breakdown->per_step == summary.breakdown->per_step;
    const auto part = [&](double Breakdown::* time) {
      return comparable ? Cell(host.breakdown->times.*time) : Cell();
    };
    table.rows.push_back(
        {host.name, host.events, host.devices, host.step_ms, part(&Breakdown::compute),
         part(&Breakdown::input), part(&Breakdown::idle), part(&Breakdown::inside_collectives),
         host.collective_wait_ms, host.clock.OffsetMs(), host.clock.UncertaintyMs()});
  }
  return table;
}

Table StragglersTable(const std::vector<Straggler>& stragglers) {
  Table table{.columns = {{"Straggler", Unit::kText},
                          {"Costs a step", kMs},
                          {"Steps late", Unit::kShare},
                          {"Cause", Unit::kText},
                          {"Longer by", kMs}}};
  for (const Straggler& late : stragglers) {
    table.rows.push_back({fmt::format("{} {}", late.host, fmt::join(late.devices, " ")),
                          late.lost_ms, late.late_share,
                          late.cause ? Cell(late.cause->contributor.name) : Cell(),
                          late.cause ? Cell(late.cause->ExcessMs()) : Cell()});
  }
  return table;
}

Table OpsTable(const Summary& summary) {
  Table table{.columns = {{"Self time", kMs},
                          {"Share", Unit::kShare},
                          {"Count", Unit::kCount},
                          {"Kind", Unit::kText},
                          {"Op", Unit::kText}}};
  for (const LikeOps& ops : summary.top_op_groups) {
    table.rows.push_back({ops.self_ms, Ratio(ops.self_ms, summary.op_ms), ops.count,
                          NameOf(ops.activity), ops.Name()});
  }
  return table;
}

// A line for each reason, with the figures that it explains.
Passage Gaps(const std::vector<NotMeasured>& gaps) {
  std::vector<std::pair<std::string, std::string>> figures_by_reason;
  for (const NotMeasured& gap : gaps) {
    if (!figures_by_reason.empty() && figures_by_reason.back().first == gap.reason) {
      figures_by_reason.back().second += ", " + gap.figure;
    } else {
      figures_by_reason.emplace_back(gap.reason, gap.figure);
    }
  }
  Passage passage;
  for (const auto& [reason, figures] : figures_by_reason) {
    passage.sentences.push_back(fmt::format("Not measured ({}): {}.", figures, reason));
  }
  return passage;
}

}  // namespace

std::string LeftOutNote(size_t dropped, size_t rows) {
  return fmt::format("--limit leaves out {} of {}.", FormatCount(dropped), CountOf(rows, "row"));
}

Document ReportDocument(const Report& report, const ModelWork& work, std::optional<size_t> limit) {
  const Summary& summary = report.summary;
  Document document = {{.headline = report.finding}};
  if (summary.hosts.empty()) return document;
  document.push_back(SessionFacts(report, work));
  const auto add = [&](Table table) {
    const size_t rows = table.rows.size();
    if (rows == 0) return;
    const size_t dropped = KeepFirstRows(table, limit.value_or(rows));
    document.push_back({.table = std::move(table)});
    if (dropped > 0) document.back().sentences = {LeftOutNote(dropped, rows)};
  };
  add(FindingsTable(summary.findings));
  // Its rows add up to the step, so none is left out.
  if (summary.breakdown) document.push_back({.table = BreakdownTable(*summary.breakdown)});
  if (summary.stragglers.size() > 1) add(StragglersTable(summary.stragglers));
  add(OpsTable(summary));
  if (report.is_of_some_steps && !summary.top_op_groups.empty()) {
    document.back().sentences.emplace_back(
        "These ops, and the FLOP/s and memory above, are of all steps. --table hlo_ops or "
        "framework_ops gives the ops of the chosen ones.");
  }
  add(HostComparison(summary));
  document.push_back(Gaps(ExplainGaps(summary, work)));
  return document;
}

}  // namespace fleetprof::cli

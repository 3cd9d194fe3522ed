#include "present/diff_wording.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "base/time.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

// A part, op or span is named if it accounts for this share of the change.
constexpr double kLeastShareOfChange = 0.2;

std::vector<TableColumn> AroundChange(std::vector<TableColumn> columns,
                                      const std::vector<TableColumn>& after) {
  columns.insert(
      columns.end(),
      {{"a_ms", kMs, "In A, for each step or request"},
       {"b_ms", kMs, "In B"},
       {"change_ms", kMs, "B less A"},
       {"margin_ms", kMs, "The change is within this much of the true one, with 95% confidence"},
       {"change_share", Unit::kShare, "The change as a share of A", kDetail},
       {"verdict", Unit::kText, "slower, faster, within noise, or noise unknown"}});
  columns.insert(columns.end(), after.begin(), after.end());
  return columns;
}

Cells AroundChange(Cells row, const Change& change, const Cells& after) {
  row.insert(row.end(), {change.a, change.b, change.Difference(), change.margin, change.Share(),
                         NameOf(change.Judge())});
  row.insert(row.end(), after.begin(), after.end());
  return row;
}

// The row beyond noise that moved most in the direction of the whole, if it moved enough.
template <typename Row, typename Predicate>
const Row* Foremost(const std::vector<Row>& rows, const Change& whole, const Predicate& counts) {
  const Row* foremost = nullptr;
  double most = kLeastShareOfChange;
  for (const Row& row : rows) {
    const double share = row.change.Difference() / whole.Difference();
    if (!row.change.IsBeyondNoise() || share <= most || !counts(row)) continue;
    foremost = &row;
    most = share;
  }
  return foremost;
}

std::string FromTo(const Change& change) {
  return fmt::format("from {} to {} ({})", FormatMilliseconds(change.a),
                     FormatMilliseconds(change.b), SignedMilliseconds(change.Difference()));
}

std::string WordsFor(const std::string& part) {
  if (part == "waiting") return "waiting for a later host";
  const auto* const known = std::ranges::find(kBreakdownParts, part, &BreakdownPart::key);
  return known == kBreakdownParts.end() ? "the phase " + part : std::string(known->words);
}

std::string AboutOp(const OpChange& op) {
  if (op.a == nullptr) {
    return fmt::format("The op {} is new, and takes {}.", op.b->name,
                       FormatMilliseconds(op.change.b));
  }
  if (op.b == nullptr) {
    return fmt::format("The op {}, which took {}, is gone.", op.a->name,
                       FormatMilliseconds(op.change.a));
  }
  return fmt::format("The op {}{} goes {}.", op.b->name,
                     op.a->name == op.b->name ? "" : " (" + op.a->name + " in A)",
                     FromTo(op.change));
}

std::string AboutStraggler(const StragglerChange& change) {
  const Straggler& late = change.b ? *change.b : *change.a;
  return fmt::format("{} {} the job up by {} a step{}.", late.host,
                     change.b ? "now holds" : "no longer holds", FormatMilliseconds(late.lost_ms),
                     late.cause ? ", in " + late.cause->contributor.name : "");
}

}  // namespace

std::string_view NameOf(Verdict verdict) {
  constexpr std::string_view kNames[] = {"slower", "faster", "within noise", "noise unknown"};
  return kNames[static_cast<size_t>(verdict)];
}

std::string_view NameOf(OpPair::Match match) {
  constexpr std::string_view kNames[] = {"name", "renumbered", "order", "appeared", "vanished"};
  return kNames[static_cast<size_t>(match)];
}

std::string SignedMilliseconds(double ms) {
  if (std::abs(ms) < 5e-7) return FormatMilliseconds(0);
  return (ms > 0 ? "+" : "") + FormatMilliseconds(ms);
}

std::string HeadlineOf(const Comparison& comparison) {
  const Change& time = comparison.time;
  const std::string takes = fmt::format(
      "a {} takes {} in B and {} in A ({}{})", comparison.Unit(), FormatMilliseconds(time.b),
      FormatMilliseconds(time.a), SignedMilliseconds(time.Difference()),
      time.margin ? " ± " + FormatMilliseconds(*time.margin) : "");
  if (!time.margin) {
    return fmt::format("Too few {}s to tell a change from noise: {}.", comparison.Unit(), takes);
  }
  if (!time.IsBeyondNoise()) return fmt::format("The difference is within noise: {}.", takes);
  if (time.Share() >= 1)
    return fmt::format("B is {:.1f} times as slow: {}.", time.b / time.a, takes);
  const double percent = 100 * std::abs(time.Share().value_or(0));
  const std::string much =
      time.Share() ? fmt::format("{:.{}f}% ", percent, percent < 1 ? 2 : 1) : "";
  return fmt::format("B is {}{}: {}.", much, NameOf(time.Judge()), takes);
}

std::vector<std::string> ReasonsOf(const Comparison& comparison) {
  std::vector<std::string> reasons;
  const auto came = [](const StragglerChange& each) { return each.a == nullptr; };
  const auto went = [](const StragglerChange& each) { return each.b == nullptr; };
  for (const auto found : {std::ranges::find_if(comparison.stragglers, came),
                           std::ranges::find_if(comparison.stragglers, went)}) {
    if (found != comparison.stragglers.end()) reasons.push_back(AboutStraggler(*found));
  }
  const Change& time = comparison.time;
  // One layer may be steady enough to show a large change that the noise of the whole hides.
  constexpr double kLargeShare = 0.05;
  if (!time.IsBeyondNoise() && std::abs(time.Difference()) <= kLargeShare * time.a) return reasons;
  const auto any = [](const auto&) { return true; };
  const NamedChange* part = Foremost(comparison.parts, time, any);
  if (const auto layer =
          LayerThatChanged(comparison.each_layer, time, part && part->name == "collectives")) {
    reasons.push_back(fmt::format(layer->repeats > 1 ? fmt::runtime("The layers {} go {}.")
                                                     : fmt::runtime("The layer {} goes {}."),
                                  layer->layer, FromTo(layer->change)));
  }
  if (!time.IsBeyondNoise()) return reasons;
  // A collective that waits for a late host takes longer through no fault of its own.
  const bool waits = part && part->name == "waiting";
  if (part) {
    reasons.push_back(fmt::format("The greatest change is in {}, {}.", WordsFor(part->name),
                                  FromTo(part->change)));
  }
  const auto is_no_victim = [&](const OpChange& op) {
    return !waits || !op.Latest().is_collective;
  };
  const OpChange* op = Foremost(comparison.ops, time, is_no_victim);
  if (op) reasons.push_back(AboutOp(*op));
  // Where ops explain the change, the host's spans merely wait for them.
  const bool ops_explain = op && !(part && part->name == "idle");
  const auto is_cause = [&](const SpanChange& each) {
    return each.span->activity == Activity::kInput ||
           (!ops_explain && !waits && each.span->place != Contributor::Place::kOtherThread);
  };
  if (const SpanChange* span = Foremost(comparison.spans, time, is_cause)) {
    reasons.push_back(
        fmt::format("On the mean host, {} goes {}.", span->span->name, FromTo(span->change)));
  }
  return reasons;
}

Table TableOf(std::span<const NamedChange> changes) {
  Table table{.columns = AroundChange({{"name", Unit::kText, "What is compared"}}, {})};
  for (const auto& [name, change] : changes) table.rows.push_back(AroundChange({name}, change, {}));
  return table;
}

Table TableOf(std::span<const LayerChange> changes) {
  Table table{
      .columns = AroundChange(
          {{"layer", Unit::kLongText,
            "Without its sublayers; absent for the ops outside any layer"}},
          {{"part", Unit::kText, "compute or communication"},
           {"repeats", Unit::kCount, "The layers that changed alike, and that the row adds up"}})};
  for (const auto& [layer, communicates, repeats, change] : changes)
    table.rows.push_back(AroundChange({TextOrNone(layer)}, change,
                                      {communicates ? "communication" : "compute", repeats}));
  return table;
}

Table TableOf(std::span<const OpChange> changes) {
  Table table{
      .columns = AroundChange(
          {{"a_op", Unit::kLongText, "Its name in A"}, {"b_op", Unit::kLongText, "Its name in B"}},
          {{"match", Unit::kText, "By name, renumbered, by order, appeared or vanished"},
           {"category", Unit::kText, "Its kind of op", kDetail},
           {"a_count", Unit::kDecimal, "Its events for each step or request in A", kDetail},
           {"b_count", Unit::kDecimal, "In B", kDetail},
           {"a_shape", Unit::kLongText, "Its result in A", kDetail},
           {"b_shape", Unit::kLongText, "In B", kDetail},
           {"program", Unit::kText, "Its program in B, or else in A", kDetail},
           {"source", Unit::kText, "Its file and line in B, or else in A", kDetail},
           {"framework_op", Unit::kLongText, "What the framework calls it in B, or else in A"}})};
  const auto text = [](const OpSignature* op, std::string OpSignature::* field) {
    return op ? TextOrNone(op->*field) : Cell();
  };
  for (const OpChange& op : changes) {
    const OpSignature& latest = op.Latest();
    table.rows.push_back(AroundChange(
        {text(op.a, &OpSignature::name), text(op.b, &OpSignature::name)}, op.change,
        {NameOf(op.match), TextOrNone(latest.category), op.a_count, op.b_count,
         text(op.a, &OpSignature::shape), text(op.b, &OpSignature::shape),
         TextOrNone(latest.program), TextOrNone(latest.source), TextOrNone(latest.framework_op)}));
  }
  return table;
}

Table TableOf(std::span<const SpanChange> changes) {
  Table table{
      .columns = AroundChange(
          {{"span", Unit::kLongText, "An annotation, a runtime's span or a function"}},
          {{"place", Unit::kText, "step thread, python (a function there) or other thread"}})};
  for (const auto& [span, change] : changes) {
    table.rows.push_back(AroundChange({span->name}, change, {NameOf(span->place)}));
  }
  return table;
}

Table TableOf(std::span<const StragglerChange> changes) {
  Table table{
      .columns = {{"host", Unit::kText, "The name of its file"},
                  {"straggler", Unit::kText, "came, went or stayed"},
                  {"a_lost_ms", kMs, "What it costs a step in A"},
                  {"b_lost_ms", kMs, "In B"},
                  {"cause", Unit::kLongText, "What it does for longer in B, or else in A"}}};
  for (const auto& [a, b] : changes) {
    const Straggler& late = b ? *b : *a;
    const std::string_view if_in_b = a ? "stayed" : "came";
    table.rows.push_back({late.host, b ? if_in_b : "went", a ? Cell(a->lost_ms) : Cell(),
                          b ? Cell(b->lost_ms) : Cell(),
                          late.cause ? Cell(late.cause->contributor.name) : Cell()});
  }
  return table;
}

}  // namespace fleetprof

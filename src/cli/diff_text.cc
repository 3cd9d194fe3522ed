#include "cli/diff_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "present/diff_wording.h"
#include "table/shorthands.h"

namespace fleetprof::cli {
namespace {

constexpr size_t kMostRows = 10;
constexpr double kLeastShareOfTime = 0.001;

using Line = std::pair<std::string, Change>;

Fact AboutSide(std::string name, const DiffSide& read, std::string_view unit) {
  return {
      std::move(name),
      fmt::format("{}: {}, {}, {}", read.session, CountOf(read.side.summary.hosts.size(), "host"),
                  CountOf(read.side.units, "device"), CountOf(read.side.lengths.size(), unit))};
}

// Names come last, since an op's is given in full.
Table ChangesTable(const std::string& title, const std::vector<Line>& lines) {
  Table table{.columns = {{"A", kMs},
                          {"B", kMs},
                          {"Change", kMs},
                          {"±", kMs},
                          {"Verdict", Unit::kText},
                          {title, Unit::kText}}};
  for (const auto& [name, change] : lines) {
    table.rows.push_back({change.a, change.b, SignedMilliseconds(change.Difference()),
                          change.margin, NameOf(change.Judge()), name});
  }
  return table;
}

// How much of each list to show.
struct Room {
  bool all;
  std::optional<size_t> limit;
  double least_ms;  // With neither, a smaller change is not worth a row.

  size_t rows() const { return limit.value_or(all ? SIZE_MAX : kMostRows); }
  // The table, and a sentence on the `rest` that it lacks, if there is any.
  Passage Show(Table table, const std::string& rest) const {
    Passage passage{.table = std::move(table)};
    if (!rest.empty())
      passage.sentences = {(limit ? "Left out: " : "--all also lists ") + rest + "."};
    return passage;
  }
};

// `lines` are ranked. Where the noise is unknown, the greatest changes are shown all the same.
Passage Foremost(const std::string& title, std::string_view noun, std::vector<Line> lines,
                 const Room& room) {
  if (lines.empty()) return {};
  const size_t total = lines.size();
  if (!room.all) {
    std::erase_if(lines,
                  [](const Line& line) { return line.second.Judge() == Verdict::kWithinNoise; });
  }
  if (lines.empty())
    return {.sentences = {fmt::format("No change beyond noise in {}.", CountOf(total, noun))}};
  const size_t calm = total - lines.size();
  const auto matters = [&](const Line& line) {
    return room.all || room.limit || std::abs(line.second.Difference()) >= room.least_ms;
  };
  const size_t large = std::max<size_t>(std::ranges::count_if(lines, matters), 1);
  const size_t more = lines.size() - std::min(large, room.rows());
  lines.resize(lines.size() - more);
  std::vector<std::string> rest;
  if (more > 0) rest.push_back(CountOf(more, "smaller change"));
  if (calm > 0) rest.push_back(CountOf(calm, noun) + " within noise");
  return room.Show(ChangesTable(title, lines), fmt::to_string(fmt::join(rest, " and ")));
}

// That an op came or went is worth saying, however noisy its time.
Passage LoneOps(std::vector<Line> lines, const Room& room) {
  if (lines.empty()) return {};
  std::ranges::stable_sort(lines, std::greater(),
                           [](const Line& line) { return std::abs(line.second.Difference()); });
  const size_t more = lines.size() - std::min(lines.size(), room.rows());
  lines.resize(lines.size() - more);
  return room.Show(ChangesTable("Op on one side only", lines),
                   more > 0 ? CountOf(more, "smaller one") : "");
}

std::string NameOf(const OpChange& op) {
  const std::string& framework_op = op.Latest().framework_op;
  std::string name = op.Latest().name;
  if (op.a && op.b && op.a->name != name) name = op.a->name + " -> " + name;
  if (op.match == OpPair::Match::kOrder) name += " (paired by order)";
  if (!op.a || !op.b) name += op.a ? " (vanished)" : " (appeared)";
  if (op.a && op.b && !op.a->shape.empty() && !op.b->shape.empty() && op.a->shape != op.b->shape) {
    name += fmt::format("  {} -> {}", op.a->shape, op.b->shape);
  }
  return framework_op.empty() ? name : name + "  " + framework_op;
}

Table PartsTable(const Comparison& comparison) {
  std::vector<Line> lines;
  for (auto [name, change] : comparison.parts) {
    std::ranges::replace(name, '_', ' ');
    lines.emplace_back(name, change);
  }
  lines.emplace_back(lines.empty() ? "mean" : "total", comparison.time);
  for (const auto& [name, change] : comparison.percentiles) lines.emplace_back(name, change);
  return ChangesTable(fmt::format("In a {}", comparison.Unit()), lines);
}

Passage ChangedStragglers(const Comparison& comparison, const Room& room) {
  if (comparison.stragglers.empty()) return {};
  Table table = TableOf(comparison.stragglers);
  constexpr const char* kTitles[] = {"Host", "Straggler", "Cost in A", "Cost in B", "Cause"};
  for (size_t i = 0; i < std::size(kTitles); ++i) table.columns[i].name = kTitles[i];
  const size_t more = KeepFirstRows(table, room.limit.value_or(SIZE_MAX));
  return room.Show(std::move(table), more > 0 ? CountOf(more, "straggler") : "");
}

Passage NotesOn(const Comparison& comparison) {
  Passage passage;
  for (const std::string& note : comparison.notes) passage.sentences.push_back("Note: " + note);
  return passage;
}

}  // namespace

Document DiffDocument(const DiffSide& a, const DiffSide& b, const Comparison& comparison, bool all,
                      std::optional<size_t> limit) {
  std::vector<Line> layers;
  layers.reserve(comparison.layers.size());
  for (const LayerChange& each : comparison.layers) {
    layers.emplace_back((each.layer.empty() ? "(outside any layer)" : each.layer) +
                            (each.communicates ? " (communication)" : ""),
                        each.change);
  }
  std::vector<Line> common;
  std::vector<Line> lone;
  for (const OpChange& op : comparison.ops) {
    (op.a && op.b ? common : lone).emplace_back(NameOf(op), op.change);
  }
  std::vector<Line> spans;
  spans.reserve(comparison.spans.size());
  for (const auto& [span, change] : comparison.spans) {
    const bool is_aside = span->place == Contributor::Place::kOtherThread;
    spans.emplace_back(span->name + (is_aside ? " (other threads)" : ""), change);
  }
  const bool per_device = comparison.basis == Side::Basis::kSteps;
  const Room room{all, limit, kLeastShareOfTime * comparison.time.a};
  return {{.headline = HeadlineOf(comparison), .sentences = ReasonsOf(comparison)},
          {.facts = {AboutSide("A", a, comparison.Unit()), AboutSide("B", b, comparison.Unit())},
           .title_width = 3},
          NotesOn(comparison),
          Foremost(per_device ? "Layer, on one device" : "Layer", "layer", std::move(layers), room),
          {.table = PartsTable(comparison)},
          Foremost(per_device ? "Op, on one device" : "Op", "op", std::move(common), room),
          LoneOps(std::move(lone), room),
          Foremost("Span, on one host", "host span", std::move(spans), room),
          ChangedStragglers(comparison, room)};
}

}  // namespace fleetprof::cli

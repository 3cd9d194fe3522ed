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

std::string Facts(std::string_view name, const DiffSide& read, std::string_view unit) {
  return fmt::format("{}  {}: {}, {}, {}\n", name, ToPrintable(read.session),
                     CountOf(read.side.summary.hosts.size(), "host"),
                     CountOf(read.side.units, "device"), CountOf(read.side.lengths.size(), unit));
}

// Names come last, since an op's is given in full.
std::string ChangesText(const std::string& title, const std::vector<Line>& lines) {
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
  return ToText(table);
}

// How much of each list to show.
struct Room {
  bool all;
  std::optional<size_t> limit;
  double least_ms;  // With neither, a smaller change is not worth a row.

  size_t rows() const { return limit.value_or(all ? SIZE_MAX : kMostRows); }
  std::string Rest(std::string_view what) const {
    return fmt::format(
        limit ? fmt::runtime("Left out: {}.\n") : fmt::runtime("--all also lists {}.\n"), what);
  }
};

// `lines` are ranked. Where the noise is unknown, the greatest changes are shown all the same.
std::string Foremost(const std::string& title, std::string_view noun, std::vector<Line> lines,
                     const Room& room) {
  if (lines.empty()) return {};
  const size_t total = lines.size();
  if (!room.all) {
    std::erase_if(lines,
                  [](const Line& line) { return line.second.Judge() == Verdict::kWithinNoise; });
  }
  if (lines.empty()) return fmt::format("No change beyond noise in {}.\n", CountOf(total, noun));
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
  return ChangesText(title, lines) +
         (rest.empty() ? "" : room.Rest(fmt::to_string(fmt::join(rest, " and "))));
}

// That an op came or went is worth saying, however noisy its time.
std::string LoneOpsText(std::vector<Line> lines, const Room& room) {
  if (lines.empty()) return {};
  std::ranges::stable_sort(lines, std::greater(),
                           [](const Line& line) { return std::abs(line.second.Difference()); });
  const size_t more = lines.size() - std::min(lines.size(), room.rows());
  lines.resize(lines.size() - more);
  return ChangesText("Op on one side only", lines) +
         (more > 0 ? room.Rest(CountOf(more, "smaller one")) : "");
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

std::string PartsText(const Comparison& comparison) {
  std::vector<Line> lines;
  for (auto [name, change] : comparison.parts) {
    std::ranges::replace(name, '_', ' ');
    lines.emplace_back(name, change);
  }
  lines.emplace_back(lines.empty() ? "mean" : "total", comparison.time);
  for (const auto& [name, change] : comparison.percentiles) lines.emplace_back(name, change);
  return ChangesText(fmt::format("In a {}", comparison.Unit()), lines);
}

std::string StragglersText(const Comparison& comparison, const Room& room) {
  if (comparison.stragglers.empty()) return {};
  Table table = TableOf(comparison.stragglers);
  constexpr const char* kTitles[] = {"Host", "Straggler", "Cost in A", "Cost in B", "Cause"};
  for (size_t i = 0; i < std::size(kTitles); ++i) table.columns[i].name = kTitles[i];
  const size_t more = KeepFirstRows(table, room.limit.value_or(SIZE_MAX));
  return ToText(table) + (more > 0 ? room.Rest(CountOf(more, "straggler")) : "");
}

std::string Sentences(const std::vector<std::string>& sentences, std::string_view prefix = "") {
  std::string text;
  for (const std::string& each : sentences)
    text += fmt::format("{}{}\n", prefix, ToPrintable(each));
  return text;
}

}  // namespace

std::string DiffText(const DiffSide& a, const DiffSide& b, const Comparison& comparison, bool all,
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
  std::vector<std::string> sections = {
      HeadlineOf(comparison) + "\n" + Sentences(ReasonsOf(comparison)),
      Facts("A", a, comparison.Unit()) + Facts("B", b, comparison.Unit()),
      Sentences(comparison.notes, "Note: "),
      Foremost(per_device ? "Layer, on one device" : "Layer", "layer", std::move(layers), room),
      PartsText(comparison),
      Foremost(per_device ? "Op, on one device" : "Op", "op", std::move(common), room),
      LoneOpsText(std::move(lone), room),
      Foremost("Span, on one host", "host span", std::move(spans), room),
      StragglersText(comparison, room)};
  std::erase(sections, "");
  return fmt::format("{}", fmt::join(sections, "\n"));
}

}  // namespace fleetprof::cli

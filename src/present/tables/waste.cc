#include <fmt/core.h>
#include <set>
#include "analysis/host/op_digest.h"
#include "present/tables/op_columns.h"
#include "present/waste_wording.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

struct WastefulOps {
  const OpFacts* longest;
  std::set<std::string_view> layers;
  size_t ops = 0;
  double self = 0;
  double saved = 0;
};

absl::StatusOr<Answer> ReduceWaste(const SessionView&, HostOpsParts hosts) {
  const SessionOps ops(hosts);
  std::map<std::tuple<Waste::Kind, std::string, Pass, std::string_view, std::string_view>,
           WastefulOps>
      alike;
  for (const auto& [facts, totals] : ops.on_devices) {
    const double share = SavedShare(*facts, totals);
    if (share <= 0) continue;
    const Waste& waste = *facts->waste;
    WastefulOps& sum = alike
                           .try_emplace({waste.kind, PatternOfLayer(facts->layer.path),
                                         facts->layer.pass, facts->source, waste.detail},
                                        WastefulOps{facts})
                           .first->second;
    sum.layers.insert(facts->layer.path);
    ++sum.ops;
    sum.self += totals.self;
    sum.saved += share * totals.self;
  }
  std::vector<const WastefulOps*> order;
  order.reserve(alike.size());
  for (const auto& [key, sum] : alike) order.push_back(&sum);
  std::ranges::stable_sort(order, std::greater(), &WastefulOps::saved);
  Answer answer;
  std::set<Waste::Kind> told;
  for (const WastefulOps* sum : order) {
    const OpFacts& op = *sum->longest;
    const Waste::Kind kind = op.waste->kind;
    const std::vector<std::string_view> layers(sum->layers.begin(), sum->layers.end());
    answer.rows.push_back({NameOf(kind), ToUs(sum->saved), Ratio(sum->saved, ops.whole.self),
                           ToUs(sum->self), sum->ops, TextOrNone(op.key.program),
                           ProgramIdCell(op.key), op.key.name, NameOf(op.layer.pass),
                           TextOrNone(NameOfRepeats(layers)), TextOrNone(op.source),
                           op.waste->detail});
    if (told.insert(kind).second)
      answer.notes.push_back(fmt::format("For {0}: {1}. whatif --fix waste={0} gives the gain.",
                                         NameOf(kind), WordsOf(kind).remedy));
  }
  return answer;
}

}  // namespace

TableDefinition WasteTable() {
  constexpr Unit kUs = Unit::kMicroseconds;
  return {
      .name = "waste",
      .question = "Which ops could the program do without?",
      .why_empty = "no op fits a known kind of waste",
      .columns = {{"kind", Unit::kText, "Such as `layout_copy` or `misaligned_product`"},
                  {"saved_us", kUs,
                   "The most that a fix takes off the ops, on all devices; a step may gain less"},
                  {"share", Unit::kShare, "That, of all ops' self time"},
                  {"self_us", kUs, "What the ops take now", kDetail},
                  {"ops", Unit::kCount, "Like ops, in the repeats of the layer"},
                  {"program", Unit::kText, "That of the longest of them", kDetail},
                  {"program_id", Unit::kText, "It tells programs of one name apart", kDetail},
                  {"op", Unit::kLongText, "The longest of them", kDetail},
                  {"pass", Unit::kText, "As in `layers`", kDetail},
                  {"layer", Unit::kLongText, "As in `layers`"},
                  {"source", Unit::kLongText, "The user's line, as file:line"},
                  {"evidence", Unit::kText, "The shapes or the setting that show it"}},
      .recipe = {MeasureOps, ReduceWaste},
      .needs_only_steps = true};
}

}  // namespace fleetprof

#include "analysis/host/op_groups.h"
#include "present/tables/op_columns.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceDataTypes(const SessionView&, HostOpsParts hosts) {
  const SessionOps ops(hosts);
  const std::vector<OpGroup> types =
      GroupOps(ops.on_devices, [](const OpFacts& op) { return std::string_view(op.data_type); });
  if (types.size() == 1 && types[0].ops[0].facts->data_type.empty()) return Answer();
  Answer answer{.notes = ops.notes};
  for (const auto& [members, sum] : types) {
    double products = 0;
    double communication = 0;
    for (const auto& [facts, totals] : members) {
      if (facts->multiplies_matrices || facts->category.starts_with("convolution"))
        products += totals.self;
      if (facts->communicates) communication += totals.self;
    }
    answer.rows.push_back({TextOrNone(members[0].facts->data_type), ToUs(sum.self),
                           Ratio(sum.self, ops.whole.self), ToUs(products), ToUs(communication),
                           sum.work.flops, members.size(), members[0].facts->title,
                           TextOrNone(members[0].facts->source)});
  }
  return answer;
}

}  // namespace

TableDefinition DataTypesTable() {
  constexpr Unit kUs = Unit::kMicroseconds;
  return {
      .name = "data_types",
      .question = "In which data types is the time spent?",
      .why_empty =
          "no op's types are known, which compiled programs record, and PyTorch with "
          "record_shapes=True",
      .columns = {{"data_type", Unit::kText,
                   "Of a product's operands, else of XLA's result or PyTorch's first input; absent "
                   "where unknown"},
                  {"self_us", kUs, "Of its ops, on all devices"},
                  {"share", Unit::kShare, "Of all ops' self time"},
                  {"product_us", kUs, "The part in matrix products, convolutions and attention"},
                  {"communication_us", kUs, "The part in collectives"},
                  {"flops", Unit::kLargeCount, "As far as they are known"},
                  {"ops", Unit::kCount, "Distinct ops", kDetail},
                  {"longest", Unit::kLongText, "What its longest op does"},
                  {"source", Unit::kLongText, "That op's line"}},
      .recipe = {MeasureOps, ReduceDataTypes},
      .needs_only_steps = true};
}

}  // namespace fleetprof

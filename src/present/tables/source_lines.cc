#include "analysis/host/op_groups.h"
#include "analysis/host/rates.h"
#include "present/tables/op_columns.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

absl::StatusOr<Answer> ReduceSourceLines(const SessionView&, HostOpsParts hosts) {
  const SessionOps ops(hosts);
  const std::vector<OpGroup> lines =
      GroupOps(ops.on_devices, [](const OpFacts& op) { return std::string_view(op.source); });
  if (lines.size() == 1 && lines[0].ops[0].facts->source.empty()) return Answer();

  Answer answer{.notes = ops.notes};
  for (const auto& [members, sum] : lines) {
    const OpFacts& longest = *members[0].facts;
    const Rates rates(sum);
    answer.rows.push_back({ToUs(sum.self), Ratio(sum.self, ops.DeviceTime()), members.size(),
                           sum.count, sum.work.flops, sum.work.bytes, rates.gflop_per_s,
                           rates.gb_per_s, TextOrNone(longest.key.program),
                           ProgramIdCell(longest.key), longest.key.name,
                           TextOrNone(longest.source)});
  }
  return answer;
}

}  // namespace

TableDefinition SourceLinesTable() {
  return {
      .name = "source_lines",
      .question = "Which lines of the user's code cost most on the devices?",
      .why_empty =
          "no op has a source line, which compiled programs record, and PyTorch with "
          "with_stack=True",
      .columns = {{"self_us", Unit::kMicroseconds, "The self time of the line's ops"},
                  {"share", Unit::kShare, "Of all ops' self time plus the devices' idle time"},
                  {"ops", Unit::kCount, "Distinct ops"},
                  {"count", Unit::kCount, "Their executions", kDetail},
                  {"flops", Unit::kLargeCount, "Of all executions", kDetail},
                  {"bytes", Unit::kEstimatedBytes, "Read and written by all executions", kDetail},
                  {"gflop_per_s", Unit::kDecimal, "`flops` over `self_us`"},
                  {"gb_per_s", Unit::kDecimal, "`bytes` over `self_us`"},
                  {"program", Unit::kText, "That of the line's longest op", kDetail},
                  {"program_id", Unit::kText, "It tells programs of one name apart", kDetail},
                  {"op", Unit::kLongText, "The line's longest op"},
                  {"source", Unit::kLongText, "As file:line; absent for the ops with none"}},
      .recipe = {MeasureOps, ReduceSourceLines},
      .needs_only_steps = true};
}

}  // namespace fleetprof

#include <absl/container/flat_hash_map.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <map>
#include <tuple>

#include "analysis/host/op_totals.h"
#include "base/text.h"
#include "present/tables/op_columns.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

struct Kernel {
  std::string name;
  Op op;
  KernelLaunches::Shape shape;

  auto operator<=>(const Kernel&) const = default;
};

struct Launches {
  OpFacts op;
  std::optional<bool> uses_tensor_cores;
  KernelLaunches::Times times;
};

using Kernels = std::map<Kernel, Launches>;

void Add(const Kernel& kernel, const Launches& launches, Kernels& kernels) {
  const auto [found, is_new] = kernels.try_emplace(kernel, launches);
  if (!is_new) found->second.times.Add(launches.times);
}

absl::StatusOr<Kernels> MapKernels(const HostView& host) {
  Kernels kernels;
  if (std::ranges::count(host.trace.planes, Plane::Kind::kGpu, &Plane::kind) == 0) return kernels;
  FP_ASSIGN_OR_RETURN(const OpDescriptions ops,
                      host.importer().DescribeOps(host.model, *host.programs));
  FP_ASSIGN_OR_RETURN(const std::vector<KernelLaunches> all,
                      host.importer().ReadKernels(host, ops.facts));
  for (const KernelLaunches& each : all) {
    const OpFacts& op = ops.facts[each.op];
    Add({each.name, op.key, each.shape}, {op, each.uses_tensor_cores, each.times}, kernels);
  }
  return kernels;
}

Cells RowOf(const Kernel& kernel, const Launches& launches, double all_time) {
  const auto& [op, uses_tensor_cores, times] = launches;
  const KernelLaunches::Shape& shape = kernel.shape;
  return {TextOrNone(op.key.program),
          ProgramIdCell(op.key),
          TextOrNone(op.is_bare_kernel ? op.framework_op : op.key.name),
          times.count,
          ToUs(times.total),
          times.total / all_time,
          ToUs(times.total) / static_cast<double>(times.count),
          ToUs(static_cast<double>(times.shortest)),
          ToUs(static_cast<double>(times.longest)),
          shape.grid,
          shape.block,
          shape.registers,
          shape.shared_bytes,
          shape.private_bytes,
          shape.occupancy,
          EligibleCell(op.multiplies_matrices || uses_tensor_cores == true, !uses_tensor_cores),
          uses_tensor_cores,
          TextOrNone(op.framework_op),
          TextOrNone(op.source),
          kernel.name,
          TextOrNone(op.inputs)};
}

absl::StatusOr<Answer> ReduceKernels(const SessionView&, std::span<const HostPart<Kernels>> hosts) {
  Kernels all;
  double all_time = 0;
  for (const HostPart<Kernels>& host : hosts) {
    for (const auto& [kernel, launches] : host.part) {
      Add(kernel, launches, all);
      all_time += launches.times.total;
    }
  }
  std::vector<const Kernels::value_type*> sorted;
  for (const auto& each : all) sorted.push_back(&each);
  std::ranges::stable_sort(sorted, std::greater(),
                           [](const auto* each) { return each->second.times.total; });
  Answer answer;
  for (const auto* each : sorted) answer.rows.push_back(RowOf(each->first, each->second, all_time));
  return answer;
}

}  // namespace

TableDefinition KernelsTable() {
  constexpr Unit kUs = Unit::kMicroseconds;
  return {
      .name = "kernels",
      .question = "Which GPU kernels cost most?",
      .why_empty = "no kernel ran on a GPU",
      .columns = {{"program", Unit::kText, "The compiled program that launched it", kDetail},
                  {"program_id", Unit::kText, "It tells programs of one name apart", kDetail},
                  {"op", Unit::kLongText, "The HLO op that launched it, or else the framework's"},
                  {"count", Unit::kCount, "Launches, on all GPUs"},
                  {"total_us", kUs, "Their time, summed"},
                  {"share", Unit::kShare, "Of all kernels' time, from 0 to 1"},
                  {"mean_us", kUs, "Of one launch"},
                  {"min_us", kUs, "The shortest launch", kDetail},
                  {"max_us", kUs, "The longest launch", kDetail},
                  {"grid", Unit::kText, "Blocks, as x,y,z", kDetail},
                  {"block", Unit::kText, "Threads of a block, as x,y,z", kDetail},
                  {"registers", Unit::kCount, "For each thread", kDetail},
                  {"shared_bytes", Unit::kBytes, "Shared memory of a block, static and dynamic",
                   kDetail},
                  {"private_bytes", Unit::kBytes, "On AMD, a thread's scratch memory", kDetail},
                  {"occupancy", Unit::kShare, "The one that the profiler worked out"},
                  {"tensor_core_eligible", Unit::kFlag, "Whether its op multiplies matrices",
                   kDetail},
                  {"tensor_cores", Unit::kFlag, "Absent where neither its name nor its op tells"},
                  {"framework_op", Unit::kLongText, "What its op was compiled from", kDetail},
                  {"source", Unit::kLongText, "The line that it comes from, as file:line", kDetail},
                  {"name", Unit::kLongText, "A kernel has a row for each op and shape of launch"},
                  InputsColumn(kWhereKnown)},
      .recipe = {MapKernels, ReduceKernels},
      .needs_only_steps = true};
}

}  // namespace fleetprof

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "analysis/host/op_groups.h"
#include "analysis/host/rates.h"
#include "import/xla/ops/describer.h"
#include "present/tables/op_columns.h"
#include "present/tables/tree_rows.h"
#include "table/shorthands.h"

namespace fleetprof {
namespace {

struct OpsAndPrograms {
  HostOps ops;
  HostPrograms programs;
};

absl::StatusOr<OpsAndPrograms> MapOpProfile(const HostView& host) {
  OpsAndPrograms part;
  FP_ASSIGN_OR_RETURN(part.ops, MeasureOps(host));
  FP_ASSIGN_OR_RETURN(part.programs, host.programs->LoadThoseThatRan(host.trace));
  return part;
}

class Tree {
 public:
  Tree(const SessionOps& ops, std::span<const HostPart<OpsAndPrograms>> hosts, const Focus& focus)
      : ops_(ops), rows_(focus) {
    for (const HostPart<OpsAndPrograms>& host : hosts) {
      for (const auto& [id, module] : host.part.programs.modules) {
        modules_.try_emplace({module->name(), id}, module);
        modules_.try_emplace({{}, id}, module);  // For ops whose plane does not name the program.
      }
    }
  }

  Rows Build() && {
    OpTotals all = ops_.whole;
    all.self = ops_.DeviceTime();
    const Node root = Add(std::nullopt, "all", "all", {}, &all);
    const OpTotals idle{.total = ops_.device_idle, .self = ops_.device_idle};
    bool has_idle = false;
    for (const OpGroup& program : GroupOps(ops_.on_devices, ProgramOf)) {
      if (!has_idle && program.sum.self < idle.self) {
        Add(root, "idle", "IDLE", {}, &idle);
        has_idle = true;
      }
      AddProgram(root, program);
    }
    if (!has_idle) Add(root, "idle", "IDLE", {}, &idle);
    return std::move(rows_).Take();
  }

 private:
  struct Node {
    size_t depth;
  };

  // A fused instruction has no `totals`.
  Node Add(std::optional<Node> parent, std::string_view kind, std::string_view name,
           const OpFacts& facts, const OpTotals* totals) {
    const Node node{parent ? parent->depth + 1 : 0};
    const OpTotals none;
    const OpTotals& sum = totals ? *totals : none;
    const Rates rates(sum);
    const OpWork& work = sum.work;
    rows_.Add(node.depth,
              {kind,
               totals ? Cell(ToUs(sum.self)) : Cell(),
               totals ? Ratio(sum.self, ops_.DeviceTime()) : Cell(),
               sum.count > 0 ? Cell(sum.count) : Cell(),
               work.flops,
               work.normalized_flops,
               work.bytes,
               work.bytes_on[kHbm],
               EstimatedCell(work),
               rates.gflop_per_s,
               rates.gb_per_s,
               rates.flops_utilization,
               rates.utilization_of[kHbm],
               std::max(rates.utilization_of[kCmemRead], rates.utilization_of[kVmemRead]),
               std::max(rates.utilization_of[kCmemWrite], rates.utilization_of[kVmemWrite]),
               name,
               TextOrNone(facts.key.program),
               ProgramIdCell(facts.key),
               TextOrNone(facts.key.name),
               TextOrNone(facts.category),
               TextOrNone(facts.framework_op),
               TextOrNone(facts.source),
               TextOrNone(ExpressionOf(facts)),
               TextOrNone(facts.inputs)});
    return node;
  }

  void AddProgram(Node root, const OpGroup& program) {
    const Op& key = program.ops[0].facts->key;
    OpFacts facts{.key = {.program_id = key.program_id, .program = key.program}};
    std::string name =
        key.program_id ? fmt::format("{}({})", key.program, *key.program_id) : key.program;
    if (name.empty()) name = "outside any program";
    const Node node = Add(root, "program", name, facts, &program.sum);
    for (const OpGroup& category :
         GroupOps(program.ops, [](const OpFacts& op) { return std::string_view(op.category); })) {
      facts.category = category.ops[0].facts->category;
      AddCategory(Add(node, "category", facts.category, facts, &category.sum), category, facts);
    }
  }

  void AddCategory(Node node, const OpGroup& category, const OpFacts& common) {
    const auto original = [](const OpFacts& op) {
      return std::string_view(op.duplicate_of.empty() ? op.key.name : op.duplicate_of);
    };
    for (const OpGroup& twins : GroupOps(category.ops, original)) {
      Node parent = node;
      if (twins.ops.size() > 1) {
        const std::string name =
            fmt::format("{} and {} like it", twins.ops[0].facts->key.name, twins.ops.size() - 1);
        parent = Add(node, "duplicates", name, common, &twins.sum);
      }
      for (const auto& [facts, totals] : twins.ops) {
        const OpTotals own = totals.Own(*facts);
        AddFusedOf(Add(parent, "op", facts->key.name, *facts, &own), facts->key);
      }
    }
  }

  void AddFusedOf(Node node, const Op& op) {
    const auto found = op.program_id ? modules_.find({op.program, *op.program_id}) : modules_.end();
    if (found == modules_.end()) return;
    std::set<uint32_t> listed;
    if (const hlo::Instruction* instruction = found->second->Find(op.name)) {
      AddFused(node, op, found->second, *instruction, listed);
    }
  }

  // A computation that several nested fusions share is `listed` once.
  void AddFused(Node parent, const Op& op, const std::shared_ptr<const hlo::Module>& module,
                const hlo::Instruction& fusion, std::set<uint32_t>& listed) {
    if (fusion.opcode != "fusion" || fusion.called.empty()) return;
    if (!listed.insert(fusion.called[0]).second) return;
    const hlo::Computation& body = module->computations()[fusion.called[0]];
    for (const hlo::Instruction& each : module->InstructionsOf(body)) {
      if (each.opcode == "parameter") continue;
      OpFacts facts = FactsOfInstruction(module, each);
      facts.key.program = op.program;
      facts.key.program_id = op.program_id;
      AddFused(Add(parent, "fused", each.name, facts, nullptr), op, module, each, listed);
    }
  }

  const SessionOps& ops_;
  std::map<std::pair<std::string_view, uint64_t>, std::shared_ptr<const hlo::Module>> modules_;
  TreeRows rows_;
};

absl::StatusOr<Answer> ReduceOpProfile(const SessionView& session,
                                       std::span<const HostPart<OpsAndPrograms>> hosts) {
  std::vector<const HostOps*> parts;
  for (const HostPart<OpsAndPrograms>& host : hosts) parts.push_back(&host.part.ops);
  const SessionOps ops(parts);
  if (ops.on_devices.empty()) return Answer();
  Answer answer{.rows = Tree(ops, hosts, session.focus).Build(), .notes = ops.notes};
  for (const HostOps* host : parts) NoteMissingPeaks(host->devices, answer.notes);
  return answer;
}

}  // namespace

TableDefinition OpProfileTable() {
  return {
      .name = "op_profile",
      .question = "How well does each program, category and op use the hardware?",
      .why_empty = kNoDeviceOps,
      .columns = TreeColumns(
          {{"kind", Unit::kText,
            "`all`, `idle`, `program`, `category`, `duplicates`, `op` or `fused`", kDetail},

           {"self_us", Unit::kMicroseconds, "The self time of its ops; a fused one has none"},
           {"share", Unit::kShare, "Of the root's"},
           {"count", Unit::kCount, "Executions of its ops"},
           {"flops", Unit::kLargeCount, "Of all executions", kDetail},
           {"normalized_flops", Unit::kLargeCount, "Scaled to the cost of 16-bit FLOPs", kDetail},
           {"bytes", Unit::kEstimatedBytes, "Read and written by all executions", kDetail},
           {"hbm_bytes", Unit::kEstimatedBytes, "The part to and from main memory", kDetail},
           {"estimated", Unit::kFlag, "Whether those are counted from the HLO", kDetail},
           {"gflop_per_s", Unit::kDecimal, "Of one device, while it ran these ops"},
           {"gb_per_s", Unit::kDecimal, "Of one device, while it ran these ops", kDetail},
           {"flops_utilization", Unit::kShare, "The normalized rate over its peak"},
           {"hbm_utilization", Unit::kShare, "The same for main memory"},
           {"on_chip_read_utilization", Unit::kShare, "The same for a TPU's own memory", kDetail},
           {"on_chip_write_utilization", Unit::kShare, "The same for writes to it", kDetail},
           {"name", Unit::kLongText, "A terminal indents it by its depth"},
           {"program", Unit::kText, "The compiled program that it belongs to", kDetail},
           {"program_id", Unit::kText, "It tells programs of one name apart", kDetail},
           {"op", Unit::kLongText, "The instruction, for an op or a fused one", kDetail},
           {"category", Unit::kText, "As in `hlo_ops`", kDetail},
           {"framework_op", Unit::kLongText, "What it was compiled from", kDetail},
           {"source", Unit::kLongText, "The line that it comes from, as file:line", kDetail},
           {"expression", Unit::kLongText, "Its HLO text", kDetail},
           InputsColumn(kDetail)}),
      .recipe = {MapOpProfile, ReduceOpProfile},
      .needs_only_steps = true};
}

}  // namespace fleetprof

// Compiled programs, as protos and as text.
#include "analysis/xla/neighbourhood.h"
#include "analysis/xla/program_memory.h"
#include "harness/fuzzer.h"
#include "harness/profiles.h"
#include "harness/views.h"
#include "import/xla/collective_ops.h"
#include "import/xla/hlo/collectives.h"
#include "import/xla/hlo/cost.h"
#include "import/xla/hlo/instruction_text.h"
#include "import/xla/hlo/opcodes.h"
#include "import/xla/hlo/printer.h"
#include "support/xspace_builder.h"

namespace fleetprof::test {
namespace {

constexpr uint32_t kParser = 1, kBytes = 2;

bool TryText(std::string_view text) {
  const std::optional<hlo::InstructionText> op = hlo::ParseInstructionText(text);
  if (!op) return false;
  LayoutOfText(op->From("replica_groups"));
  Require(op->OperandBytes() <= hlo::Shape::kMaxSize &&
          hlo::DeliveredBytes(op->opcode, op->shape) <= hlo::Shape::kMaxSize &&
          !op->shape.ToString().empty());
  return true;
}

bool TryGroups(std::string_view text) { return hlo::ParseReplicaGroups(text).has_value(); }

void UseInstruction(const hlo::Module& module, const hlo::Instruction& op, hlo::CostModel& costs) {
  const hlo::Cost cost = costs.Of(op);
  for (const std::optional<double> figure : {cost.flops, cost.normalized_flops, cost.bytes}) {
    Require(figure.value_or(0) >= 0);
  }
  TryText(hlo::ToText(module, op));
  module.CallStack(op);
  ProducersOf(module, module.IndexOf(op));
  CalleesOf(module, op);
}

bool TryModule(std::string_view proto) {
  hlo::Module::NameOf(proto);
  VisitOpcodes(proto, [](auto...) {}).IgnoreError();
  hlo::VisitCollectives(proto, [](const hlo::Collective& each) {
    each.attributes.source_target_pairs();
  }).IgnoreError();
  const auto parsed = hlo::Module::Parse(proto);
  if (!parsed.ok()) return false;
  const hlo::Module& module = **parsed;
  hlo::CostModel costs(module);
  for (const hlo::Instruction& op : module.instructions()) UseInstruction(module, op, costs);
  NeighboursOf(module, module.entry().root, 3);
  return PlanMemory(module).ok();
}

bool TryInTables(std::string_view proto) {
  XSpaceBuilder space;
  space.Plane("/host:metadata").metadata["jit_step(7)"].stats = {
      {"Hlo Proto", RawBytes{std::string(proto)}}};
  int64_t time = 0;
  for (const char* op : {"dot.1", "fusion.2", "conv", "all-reduce.3", "all-gather-start"}) {
    space.Thread("tf_XLAEigen/1").AddOp(op, time += kMs, kMs);
  }
  return ViewTables(SessionOf({{space.Bytes()}}));
}

constexpr std::array kParsers = {TryModule, TryInTables, TryText, TryGroups};

std::string Seed(bool (*parser)(std::string_view), const std::string& bytes) {
  return Int(kParser, std::ranges::find(kParsers, parser) - kParsers.begin()) + Sub(kBytes, bytes);
}

}  // namespace

std::vector<std::string> Seeds() {
  return {Seed(TryModule, SeedProgram()),
          Seed(TryInTables, SeedProgram()),
          Seed(TryText,
               "ROOT %ag = (bf16[8,<=128]{1,0:T(8,128)(2,1)S(1)}, s4[?]{0:E(4)L(2)}, /*index=5*/"
               "token[]) all-gather-start(f32[2]{0:T(*)} %x, %y), replica_groups={{0,2},{1,3}}"),
          Seed(TryGroups, "[4,2]<=[2,4]T(1,0)"),
          Seed(TryGroups, "mesh['a'=4,'b'=1,'c'=2], device_ids=([4,2]T(1,0)) {'a':(1)2,'c'}"),
          Seed(TryGroups, "mesh['a'=2,'b'=2], device_ids=(3,1,2,0) {'b'}")};
}

bool Try(Message input) { return Choose(kParsers, input.Int(kParser))(input.Text(kBytes)); }

}  // namespace fleetprof::test

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <array>

#include "import/xla/collective_ops.h"
#include "import/xla/hlo/buffer_assignment.h"
#include "import/xla/hlo/collectives.h"
#include "import/xla/hlo/cost.h"
#include "import/xla/hlo/instruction_text.h"
#include "import/xla/program_library.h"
#include "support/fill_table.h"
#include "support/hlo_builder.h"
#include "support/read_trace.h"

namespace fleetprof::test {
namespace {

using hlo::Ints;
using hlo::ReplicaGroups;
using testing::ElementsAre;
using testing::HasSubstr;

// x feeds a fusion, a tuple's element, and then two more ops.
std::string Graph() {
  return Computation(1, Op(1, "p", "parameter") + Op(2, "inner", "negate", {1})) +
         Computation(2, Op(3, "x", "parameter") +
                            Op(4, "f", "fusion", {3}, Int(38, 1) + Sub(11, "kLoop"),
                               Tuple(Floats(2), Tuple(Floats(4), Floats(6)))) +
                            Op(5, "part", "get-tuple-element", {4}) + Op(6, "sum", "add", {5, 5}) +
                            Op(7, "last", "tanh", {6}));
}

std::string Buffers() {
  return LogicalBuffer(1, 64, 3) + LogicalBuffer(2, 100, 4, Int(3, 1) + Int(3, 0)) +
         LogicalBuffer(3, 100, 6) + LogicalBuffer(4, 40, 7) + Allocation(64, {1}, Int(5, 1));
}

void Store(XSpaceBuilder& space, int id, const std::string& proto) {
  space.Plane("/host:metadata").metadata["jit_step(" + std::to_string(id) + ")"].stats = {
      {"Hlo Proto", RawBytes{proto}}};
}

void AddRun(XSpaceBuilder& space, int64_t id, int64_t run, const std::string& op, int64_t us) {
  space.Thread("worker").Add(
      op, run * kMs, us * kUs,
      {{"hlo_op", op}, {"hlo_module", "jit_step"}, {"program_id", id}, {"run_id", run}});
}

Hosts HostWith(const std::string& proto) {
  Hosts hosts;
  Store(hosts["a"], 1, proto);
  return hosts;
}

TEST(HloText, ShapesAreReadSizedAndPrintedAgain) {
  for (const auto& [text, bytes] : std::map<std::string_view, uint64_t>{
           {"bf16[8,<=128]{1,0:T(8,128)(2,1)S(1)}", 2048},
           {"s4[5]{0:E(4)}", 3},
           {"s4[5]{0:T(*,4)}", 5},
           {"(f32[]{:T(128)}, (), token[], u8[?], pred[2], /*index=5*/c128[1])", 22},
           {"f64[9223372036854775807,9223372036854775807]", hlo::Shape::kMaxSize}}) {
    std::string_view rest = text;
    const hlo::Shape shape = hlo::ConsumeShape(rest).value();
    EXPECT_EQ(shape.ToString(), text);
    EXPECT_EQ(shape.ByteSize(), bytes);
  }
  const std::string deep(100'000, '(');
  for (std::string_view bad : {"f32[1", "f33[]", "(f32[]", "f32[1]{0:T(", "", deep.c_str()}) {
    EXPECT_FALSE(hlo::ConsumeShape(bad));
  }
}

TEST(HloText, ReplicaGroupsOfEveryFormAreExpanded) {
  const std::map<std::string_view, ReplicaGroups> cases = {
      {"{}", {}},
      {"{{0,2},{1,3}}, to_apply=%add", {{0, 2}, {1, 3}}},
      {"[4,2]<=[2,4]T(1,0)", {{0, 4}, {1, 5}, {2, 6}, {3, 7}}},
      // JAX writes these two forms for the same axes of one mesh.
      {"mesh['a'=4,'b'=1,'c'=2], device_ids=([4,2]T(1,0)) {'a'}", {{0, 4, 1, 5}, {2, 6, 3, 7}}},
      {"{{0,4,1,5},{2,6,3,7}}", {{0, 4, 1, 5}, {2, 6, 3, 7}}},
      {"mesh['a'=2,'b'=2], device_ids=(3,1,2,0) {'b'}", {{3, 1}, {2, 0}}},
      {"mesh['a'=8] {'a':(1)2,'a':(4)2}", {{0, 1, 4, 5}, {2, 3, 6, 7}}}};
  for (const auto& [text, groups] : cases) {
    EXPECT_EQ(hlo::ParseReplicaGroups(text), groups) << text;
    const std::string followed = fmt::format("{}, to_apply=%add", text);
    EXPECT_EQ(hlo::ReplicaGroupsIn(followed), followed.substr(0, followed.find(", to_apply")));
    EXPECT_EQ(LayoutOfText(followed), LayoutOf(groups)) << text;
  }
  for (const char* bad :
       {"{{0", "[2,2]<=[5]", "[2,2]<=[2,2]T(0,7)", "[0,0]<=[0]", "mesh['a'=2] {'b'}",
        "[99999,99999]<=[99999,99999]", "mesh['a'=2] {'a','a'}", "mesh['a'=4] {'a':(3)2}"}) {
    EXPECT_FALSE(hlo::ParseReplicaGroups(bad)) << bad;
  }
}

TEST(HloText, AnEventsNameIsTakenApart) {
  const std::string_view text =
      "%ag = (f32[2]{0:T(8)}, f32[4]{0}) all-gather-start(f32[2]{0:T(8)} %x, %y), "
      "replica_groups=[1,2]<=[2]";
  const hlo::InstructionText op = hlo::ParseInstructionText(text).value();
  EXPECT_EQ(op.name, "ag");
  EXPECT_EQ(op.operands.at(1).name, "y");
  EXPECT_EQ(op.OperandBytes(), 8);
  EXPECT_EQ(hlo::DeliveredBytes(op.opcode, op.shape), 16);
  EXPECT_EQ(hlo::ParseReplicaGroups(op.From("replica_groups")), (ReplicaGroups{{0, 1}}));
  for (size_t size = 0; size <= text.find("), r"); ++size) {
    EXPECT_FALSE(hlo::ParseInstructionText(text.substr(0, size)));
  }
}

TEST(HloModule, EachHalfOfACollectiveHasItsSizesAndGroups) {
  const std::string group = Int(1, 1) + Int(1, 0);
  const std::string proto =
      Program(Computation(1, Op(1, "p", "parameter") +
                                 Op(2, "rs", "reduce-scatter", {1}, Sub(49, group), Floats(4))) +
              Computation(2, Op(1, "x", "parameter") + Op(2, "go", "async-start", {1}, Int(38, 1)) +
                                 Op(3, "stop", "async-done", {2}) +
                                 Op(4, "ar", "all-reduce", {1, 1}, Sub(87, Sub(1, group)),
                                    Tuple(Floats(8), Floats(8)))));
  std::vector<std::string> seen;
  const absl::Status status = hlo::VisitCollectives(proto, [&](const hlo::Collective& each) {
    EXPECT_EQ(hlo::ParseReplicaGroups(hlo::ReplicaGroupsText(each.attributes.fields())),
              (ReplicaGroups{{1, 0}}));
    seen.push_back(fmt::format("{} {} {} {} {}", each.name, each.kind, each.start_name,
                               each.operand_bytes, each.result_bytes));
  });
  EXPECT_TRUE(status.ok());
  EXPECT_THAT(seen, ElementsAre("rs reduce-scatter rs 32 16", "go reduce-scatter go 32 16",
                                "stop reduce-scatter go 32 16", "ar all-reduce ar 64 64"));
}

TEST(HloModule, CyclesAndDeepNestingAreRefused) {
  std::string calls = Computation(0, Op(1, "p", "parameter"));
  std::string shape = Floats(1);
  for (int i = 1; i < 300; ++i) {
    calls += Computation(i, Op(1, "call", "call", {}, Int(38, i - 1)));
    shape = Int(2, 13) + Sub(4, shape);
  }
  for (const std::string& computations :
       {Computation(1, Op(1, "a", "negate", {2}) + Op(2, "b", "negate", {1})),
        Computation(1, Op(1, "a", "call", {}, Int(38, 1))), Computation(1, ""), calls,
        Computation(1, Op(1, "a", "parameter", {}, "", shape)), std::string()}) {
    EXPECT_TRUE(absl::IsDataLoss(hlo::Module::Parse(Program(computations)).status()));
  }
}

TEST(HloModule, AFewBytesClaimLittleMemoryOrTime) {
  EXPECT_EQ(hlo::ParseReplicaGroups("[1,262144]<=[262144]").value().at(0).size(), 262'144);
  EXPECT_FALSE(hlo::ParseReplicaGroups("[1,262145]<=[262145]"));

  std::string frames = Sub(1, std::string(1024, 'f')) + Sub(3, Int(1, 1));
  for (int parent = 0; parent < 1000; ++parent) frames += Sub(4, Int(1, 1) + Int(2, parent));
  const auto deep = hlo::Module::Parse(
                        Program(Computation(1, Op(1, "p", "parameter", {}, Sub(7, Int(15, 1000)))) +
                                    Sub(17, frames),
                                LogicalBuffer(1, 8, 1, Sub(3, std::string(65, '\0')))))
                        .value();
  EXPECT_EQ(deep->CallStack(deep->instructions()[0]).size(), 128);
  EXPECT_TRUE(absl::IsDataLoss(hlo::ReadBufferAssignment(*deep).status()));

  // Each of its 16 taps may take a search of a million steps.
  const std::string window =
      Sub(15, Sub(1, Int(1, 16) + Int(2, 1) + Int(6, 1 << 20))) + Sub(16, Int(11, 0) + Int(12, 0));
  const auto wide =
      hlo::Module::Parse(
          Program(Computation(1, Op(1, "p", "parameter") + Op(2, "c", "convolution", {1}, window))))
          .value();
  hlo::CostModel costs(*wide);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(costs.Of(wide->instructions()[1]).flops.has_value(), i < 4);
}

TEST(ProgramTables, DamageAnywhereIsSurvived) {
  const std::string proto =
      Program(Graph(), Buffers() + Allocation(100, {2}) + Sub(4, Allocate(2) + Free(2)));
  size_t refused = 0;
  for (size_t at = 0; at < proto.size(); ++at) {
    std::string damaged = proto;
    damaged[at] = static_cast<char>(damaged[at] ^ (at % 2 == 0 ? 0x81 : 0x03));
    hlo::VisitCollectives(damaged, [](const hlo::Collective&) {}).IgnoreError();
    const char* name = std::array{"hlo", "neighbours", "buffers"}[at % 3];
    const absl::StatusOr<FilledTable> filled = Fill(HostWith(damaged), name);
    refused += !filled.ok() || filled->table.rows.empty();
  }
  EXPECT_GT(refused, 0);
  EXPECT_LT(refused, proto.size());
}

TEST(ProgramTables, HostsShareAModuleAndOnlyWhatRanIsParsed) {
  XSpaceBuilder space;
  Store(space, 1, Program(Graph()));
  Store(space, 2, "damaged");
  AddRun(space, 1, 1, "f", 10);
  ProgramLibrary library;
  const HostPrograms first = library.LoadThoseThatRan(ReadTrace(space.Bytes()).value()).value();
  ASSERT_NE(first.Find(1), nullptr);
  EXPECT_TRUE(first.damaged.empty());
  EXPECT_EQ(library.LoadThoseThatRan(ReadTrace(space.Bytes()).value())->Find(1), first.Find(1));
}

Hosts TwoHosts() {
  Hosts hosts;
  for (const char* name : {"a", "b"}) {
    for (const int id : {1, 2}) Store(hosts[name], id, Program(Graph()));
    Store(hosts[name], 4, Program(""));
    AddRun(hosts[name], 1, 1, "f", 10);
    AddRun(hosts[name], 2, 2, "sum", 30);
    AddRun(hosts[name], 2, 3, "sum", 30);
  }
  AddRun(hosts["b"], 3, 4, "other", 500);
  return hosts;
}

TEST(ProgramTables, ProgramsAreListedWithOrWithoutTheirHlo) {
  EXPECT_THAT(Lines(Fill(TwoHosts(), "programs"),
                    {"program_id", "hosts", "runs", "total_us", "instructions", "hlo"}),
              ElementsAre("3,1,1,500,,missing", "2,2,4,120,7,stored", "1,2,2,20,7,stored",
                          "4,2,,,,damaged"));
}

TEST(ProgramTables, TheProgramIsChosenByNameOpOrTime) {
  const auto fill = [](const Focus& focus) { return Fill(TwoHosts(), "hlo", {.focus = focus}); };
  EXPECT_THAT(fill({})->notes, ElementsAre(HasSubstr("jit_step(2), which takes most time among")));
  EXPECT_THAT(Lines(fill({.op = "%f"}), {"program_id", "op", "self_us"}),
              ElementsAre("1,f,20", "1,p,", "1,inner,"));
  EXPECT_EQ(Lines(fill({.program = "1"}), {"program_id"}).at(0), "1");
  EXPECT_THAT(fill({.program = "jit_step(3)"})->why_empty, HasSubstr("lacks its HLO"));
  for (const Focus& unclear : {Focus{"jit_step"}, Focus{"nothing"}, Focus{.op = "x"}}) {
    EXPECT_THAT(MessageOf(fill(unclear).status()), HasSubstr("jit_step(2), jit_step(1)"));
  }
  EXPECT_TRUE(absl::IsNotFound(fill({"1", "nothing"}).status()));
}

// An empty name may point nowhere, which fmt::to_string of a join would hand to memcpy.
TEST(ProgramTables, AnOperandMayHaveNoName) {
  const Hosts hosts = HostWith(Program(Computation(
      1, Op(1, "", "parameter") + Op(2, "x", "parameter") + Op(3, "sum", "add", {2, 1}))));
  EXPECT_EQ(Lines(Fill(hosts, "hlo"), {"op", "operands"}).back(), "sum,\"x, \"");
}

TEST(ProgramTables, NeighboursLookThroughTupleElements) {
  const std::vector<std::string> columns = {"distance", "direction", "op", "count", "operands"};
  EXPECT_THAT(Lines(Fill(TwoHosts(), "neighbours"), columns),
              ElementsAre("2,producer,x,,", "1,producer,f,,x", "0,self,sum,4,\"f, f\"",
                          "1,consumer,last,,sum"));
  EXPECT_THAT(Lines(Fill(TwoHosts(), "neighbours", {.focus = {"1", "f", 1}}), {"op"}),
              ElementsAre("x", "f", "sum"));
}

TEST(ProgramTables, SharedMemoryCountsOnceAndNestedTuplesHaveTheirOwnShapes) {
  const Hosts hosts = HostWith(Program(
      Graph(), Buffers() + Allocation(160, {2, 3, 4}) +
                   Sub(4, Allocate(2) + Share(3, 2) + Free(2) + Allocate(4) + Free(3) + Free(4))));
  EXPECT_THAT(Lines(Fill(hosts, "program_memory"), {"bytes"}),
              ElementsAre("64", "164", "164", "164", "204", "104", "64"));
  EXPECT_THAT(Lines(Fill(hosts, "buffers"), {"op", "kind", "shape", "padding_bytes", "freed_at"}),
              ElementsAre("f,temporary,f32[4],84,5", "x,parameter,f32[8],32,",
                          "last,temporary,f32[8],8,6"));
}

TEST(ProgramTables, EveryHeapAndUntracedAllocationCounts) {
  const Hosts hosts = HostWith(Program(
      Graph(), Buffers() + Allocation(100, {2}) + Allocation(100, {3}) + Allocation(40, {4}) +
                   Sub(4, Allocate(4) + Free(4)) + Sub(4, Allocate(2) + Free(2))));
  EXPECT_THAT(Lines(Fill(hosts, "program_memory"), {"bytes"}), ElementsAre("204", "304", "204"));
}

TEST(ProgramTables, AContradictoryAssignmentIsAnError) {
  for (const std::string& fault : {Sub(4, Free(2)), Allocation(-1, {2}), Allocation(8, {99})}) {
    const Hosts hosts = HostWith(Program(Graph(), Buffers() + fault));
    EXPECT_THAT(MessageOf(Fill(hosts, "buffers").status()), HasSubstr("buffer assignment"));
    EXPECT_THAT(Lines(Fill(hosts, "programs"), {"instructions", "peak_bytes"}), ElementsAre("7,"));
  }
}

}  // namespace
}  // namespace fleetprof::test

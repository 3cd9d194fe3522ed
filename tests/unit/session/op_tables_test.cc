#include "support/fill_table.h"
#include "support/proto_fields.h"
#include "support/status_matchers.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;
using Ints = std::vector<int64_t>;

std::string List(uint32_t field, const Ints& values) {
  std::string bytes;
  for (const int64_t value : values) bytes += Int(field, value);
  return bytes;
}

// An HloInstructionProto of type f32, named "OPCODE.ID", as a field of its computation.
std::string Instruction(int64_t id, const std::string& opcode, const Ints& dimensions,
                        const Ints& operands = {}, const std::string& attributes = "") {
  return Sub(2, Sub(1, opcode + "." + std::to_string(id)) + Sub(2, opcode) +
                    Sub(3, Int(2, 11) + List(3, dimensions)) + Int(35, id) + List(36, operands) +
                    attributes);
}

std::string RootedComputation(int64_t id, int64_t root, const std::string& instructions) {
  return Sub(3, Sub(1, "c" + std::to_string(id)) + instructions + Int(5, id) + Int(6, root));
}

Stats OfProgram(const std::string& op) {
  return {{"hlo_op", op}, {"hlo_module", "f"}, {"program_id", int64_t{1}}};
}

// A CPU runs each of `ops` once.
Hosts Running(const std::string& computations, int64_t entry, const std::vector<std::string>& ops) {
  XSpaceBuilder space;
  const std::string proto = Sub(1, Sub(1, "f") + computations + Int(6, entry));
  space.Plane("/host:metadata").metadata["f(1)"].stats = {{"Hlo Proto", RawBytes{proto}}};
  int64_t start = 0;
  for (const std::string& op : ops) space.Thread("xla").Add(op, start += kUs, kUs, OfProgram(op));
  return {{"a", space}};
}

// Along one axis, with the layout "b0f_0io->b0f".
std::string Convolving(int64_t size, int64_t stride, int64_t padding, int64_t base_dilation,
                       int64_t spatial_axis = 1) {
  return Sub(15, Sub(1, Int(1, size) + Int(2, stride) + Int(3, padding) + Int(5, 1) +
                            Int(6, base_dilation))) +
         Sub(16, Int(8, 2) + Int(11, spatial_axis) + Int(10, 2) + Int(12, 1));
}

TEST(OpCosts, AreAbsentWhereTheHloMakesNoSense) {
  const auto convolution = [](int64_t id, const std::string& attributes) {
    return Instruction(id, "convolution", {1, 4, 1}, {1, 1}, attributes);
  };
  const std::string body =
      Instruction(1, "parameter", {1, 4, 1}) + convolution(2, Convolving(3, 1, 1, 1)) +
      convolution(3, Convolving(3, 0, 1, 1)) + convolution(4, Convolving(INT64_MAX, 1, 1, 1)) +
      convolution(5, Convolving(3, 1, INT64_MIN, 1)) + convolution(6, Convolving(3, 1, 1, 1, 99)) +
      convolution(7, Convolving(1 << 29, 1, 1, 1 << 29)) +
      Instruction(8, "dot", {4}, {1}, Sub(30, Int(1, -1))) + Instruction(9, "scatter", {4});
  const Hosts hosts = Running(RootedComputation(1, 9, body), 1,
                              {"convolution.2", "convolution.3", "convolution.4", "convolution.5",
                               "convolution.6", "convolution.7", "dot.8", "scatter.9", "z"});
  const auto ops = Fill(hosts, "hlo_ops");
  // Of 4 times 3 products, two meet the padding.
  EXPECT_THAT(Lines(ops, {"op", "flops"}),
              ElementsAre("convolution.2,20", "convolution.3,", "convolution.4,", "convolution.5,",
                          "convolution.6,", "convolution.7,", "dot.8,", "scatter.9,", "z,"));
  EXPECT_THAT(ops->notes, ElementsAre(HasSubstr("estimated"), HasSubstr("not known for 88.9%")));
}

TEST(OpCosts, SharedFusionsAreCountedAndListedInLinearTime) {
  constexpr int64_t kLevels = 40;
  std::string computations = RootedComputation(1, 1, Instruction(1, "negate", {1}));
  for (int64_t level = 2; level <= kLevels + 1; ++level) {
    const std::string calls = Int(38, level - 1);
    computations += RootedComputation(level, 2 * level,
                                      Instruction(2 * level, "fusion", {1}, {}, calls) +
                                          Instruction(2 * level + 1, "fusion", {1}, {}, calls));
  }
  const auto tree = Fill(Running(computations, kLevels + 1, {"fusion.82"}), "op_profile");
  const std::vector<std::string> lines = Lines(tree, {"kind", "flops"});
  EXPECT_EQ(lines.at(3), "op," + std::to_string(int64_t{1} << (kLevels - 1)));
  EXPECT_EQ(std::ranges::count(lines, "fused,"), 2 * (kLevels - 1) + 1);
}

TEST(CpuOps, LastUntilThePoolHasDoneTheirWork) {
  XSpaceBuilder space;
  for (const auto& [op, id] : {std::pair("add.1", 1L), {"dot.2", 2L}}) {
    Stats stats = OfProgram(op);
    stats.emplace_back("_p", id);
    space.Thread("xla").Add(op, id * 10 * kUs, 2 * kUs, stats);
  }
  space.Thread("xla").Add("end: add.1", 13 * kUs, kUs, {{"_c", int64_t{1}}});
  // The pool's thread is done at 30, but first runs what waited for the op.
  space.Thread("pool")
      .Add("ThunkExecutor::Execute", 30 * kUs, 50 * kUs)
      .Add("end: dot.2", 81 * kUs, kUs, {{"_c", int64_t{2}}});
  EXPECT_THAT(Lines(Fill({{"a", space}}, "hlo_ops"), {"op", "self_us", "share"}),
              ElementsAre("dot.2,10,0.5", "add.1,2,0.1"));
}

// In each of two steps, a loop of 10 microseconds holds two ops of 3 by the core's own clock.
XSpaceBuilder Tpu(double peak_teraflops) {
  XSpaceBuilder space;
  PlaneBuilder& core = space.Plane("/device:TPU:0");
  core.stats = {{"peak_teraflops_per_second", peak_teraflops},
                {"peak_hbm_bw_gigabytes_per_second", 100.0}};
  core.metadata["while.1"].stats = {{"hlo_category", "while"}, {"flops", int64_t{6'000'000}}};
  core.metadata["fusion.2"].stats = {{"hlo_category", "loop fusion"},
                                     {"flops", int64_t{3'000'000}},
                                     {"bytes_accessed", int64_t{30'000}},
                                     {"source", "f.py:2"}};
  for (const int64_t step : {1, 2}) {
    const int64_t start = step * 20 * kUs;
    core.Line("Steps").Add(std::to_string(step), start, 20 * kUs);
    core.Line("XLA Ops").Add("while.1", start, 10 * kUs);
    for (const int64_t at : {start + kUs, start + 5 * kUs}) {
      core.Line("XLA Ops").Add("fusion.2", at, 4 * kUs,
                               {{"device_offset_ps", at}, {"device_duration_ps", 3 * kUs}});
    }
  }
  return space;
}

TEST(TpuOps, ALoopAddsOnlyItsOwnTimeToSums) {
  const Hosts hosts = {{"a", Tpu(2)}};
  EXPECT_THAT(Lines(Fill(hosts, "hlo_ops"), {"op", "count", "self_us", "total_us", "bound_by"}),
              ElementsAre("fusion.2,4,12,12,compute", "while.1,2,8,20,"));
  EXPECT_THAT(Lines(Fill(hosts, "source_lines"), {"source", "share", "flops"}),
              ElementsAre("f.py:2,0.3,12000000", ",0.2,"));
  EXPECT_THAT(Lines(Fill(hosts, "devices"), {"device", "busy_share", "flops_utilization"}),
              ElementsAre("TPU:0,0.5,0.15"));
  EXPECT_THAT(Lines(Fill(hosts, "framework_ops", {.steps = StepRange{1, 1}}), {"name", "self_us"}),
              ElementsAre("IDLE,10", "fusion.2,6", "while.1,4"));
}

TEST(TpuOps, PeaksOfUnlikeDevicesAreAveragedByTime) {
  EXPECT_THAT(Lines(Fill({{"a", Tpu(1)}, {"b", Tpu(3)}}, "roofline"),
                    {"scope", "gflop_per_s", "peak_gflop_per_s", "efficiency"}),
              ElementsAre("all,300,2000,0.15", "op,1000,2000,0.5", "op,600,2000,"));
}

TEST(TpuOps, AggregatedEventsCountOnlyForTheWholeCapture) {
  Hosts hosts = {{"a", Tpu(2)}};
  LineBuilder& ops = hosts["a"].Plane("/device:TPU:0").Line("XLA Ops");
  ops.Add("fusion.2", 0, 9 * kUs, {{"self_duration_ps", 8 * kUs}}).events.back().occurrences = 6;
  const std::vector<std::string> columns = {"op", "count", "self_us", "total_us", "flops"};
  EXPECT_EQ(Lines(Fill(hosts, "hlo_ops"), columns).at(0), "fusion.2,10,20,21,30000000");
  EXPECT_EQ(Lines(Fill(hosts, "hlo_ops", {.steps = StepRange{0, 1}}), columns).at(0),
            "fusion.2,4,12,12,12000000");
}

TEST(TpuOps, NonsenseInTheFileIsNoFigure) {
  XSpaceBuilder space;
  PlaneBuilder& core = space.Plane("/device:TPU:0");
  core.metadata["a"].stats = {{"flops", int64_t{-1}},
                              {"bytes_accessed", int64_t{1000}},
                              {"memory_access_breakdown", RawBytes{"\x0a\x7f"}}};
  core.Line("XLA Ops").Add("a", 0, kUs,
                           {{"device_offset_ps", INT64_MAX}, {"device_duration_ps", INT64_MAX}});
  space.Plane("/device:TPU:0 SparseCore 0").Line("Sparse Core Ops").Add("orphan", 0, 2 * kUs);
  EXPECT_THAT(Lines(Fill({{"a", space}}, "hlo_ops"),
                    {"op", "self_us", "share", "flops", "gb_per_s", "hbm_gb_per_s", "sparse_core"}),
              ElementsAre("a,1,1,,1,,false", "orphan,2,,,,,true"));
}

TEST(FrameworkOps, AKernelIsEagerIfAnEagerCallLaunchedIt) {
  XSpaceBuilder space;
  LineBuilder& python = space.Thread("python");
  for (const int64_t id : {0, 1}) {
    const int64_t start = id * 10 * kUs;
    python.Add("EagerExecute", start, 5 * kUs, {{"is_func", id}})
        .Add("dense/MatMul:MatMul", start, 4 * kUs)
        .Add("cuLaunchKernel", start, kUs, {{"correlation_id", id}, {"tf_op", "x:MatMul"}});
    space.Plane("/device:GPU:0")
        .Line("Stream #1")
        .Add(id == 0 ? "h884gemm" : "sgemm", start, (1 + 2 * id) * kUs,
             {{"correlation_id", id}, {"tf_op", "dense/MatMul:MatMul"}});
  }
  EXPECT_THAT(Lines(Fill({{"a", space}}, "framework_ops"),
                    {"place", "type", "self_us", "eager_share", "tensor_core_share"}),
              ElementsAre("device,IDLE,9,,", "device,MatMul,4,0.25,0.25", "host,MatMul,8,0.5,",
                          "host,IDLE,6,,"));
}

}  // namespace
}  // namespace fleetprof

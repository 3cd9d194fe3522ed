// Steps that the capture cuts, that run long after their launch, or that lose events.
#include <gmock/gmock.h>

#include "import/xla/program_library.h"
#include "model/unspanned_work.h"
#include "present/headline.h"
#include "session_of.h"
#include "store/schemes/store_for.h"
#include "support/summarise.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;

// Steps of 10 ms with five ops each, of which the capture holds those from `first_op` to `last_op`.
XSpaceBuilder TpuCapture(int first_op, int last_op) {
  XSpaceBuilder space;
  PlaneBuilder& tpu = space.Plane("/device:TPU:0");
  for (int step = first_op / 5; step <= last_op / 5; ++step) {
    const int first = std::max(first_op, 5 * step);
    const int last = std::min(last_op, 5 * step + 4);
    tpu.Line("Steps").Add(std::to_string(step), 2 * first * kMs, 2 * (last - first + 1) * kMs);
    for (int op = first; op <= last; ++op) tpu.Line("XLA Ops").Add("fusion.1", 2 * op * kMs, kMs);
  }
  return space;
}

TEST(StepEdges, CutStepsStayOutOfTheMeans) {
  const Summary summary = SessionOf(TpuCapture(4, 23));
  EXPECT_EQ(summary.cut_steps, 2);
  EXPECT_EQ(summary.step_count, 3);
  EXPECT_EQ(summary.step_ms, 10);
  EXPECT_EQ(summary.period_ms, 10);
  EXPECT_DOUBLE_EQ(summary.breakdown->times.compute, 5);
}

TEST(StepEdges, WholeStepsAtTheEdgesCountAndOneAlwaysDoes) {
  EXPECT_EQ(SessionOf(TpuCapture(0, 24)).step_count, 5);
  EXPECT_EQ(SessionOf(TpuCapture(3, 8)).step_count, 1);
  EXPECT_EQ(SessionOf(TpuCapture(1, 2)).step_count, 1);
}

TEST(StepEdges, ADeviceThatLagsByMoreThanAMarkerKeepsItsSteps) {
  XSpaceBuilder space;
  for (int64_t device = 0; device < 2; ++device) {
    PlaneBuilder& gpu = space.Plane("/device:GPU:" + std::to_string(device));
    for (int64_t step = 0; step < 4; ++step) {
      const int64_t start = (100 * step + 30 * device) * kMs;
      gpu.Line("Steps").Add(std::to_string(step), start, (10 + 2 * device) * kMs);
      gpu.Line("Stream #7").Add("gemm", start, 10 * kMs);
    }
  }
  const HostSteps steps = SummaryOf("host", space).steps;
  ASSERT_EQ(steps.list.size(), 4);
  for (int64_t step = 0; step < 4; ++step) {
    EXPECT_EQ(steps.list[step].marker_length, 12 * kMs);
    EXPECT_EQ(steps.On(1).list[step].window.begin - steps.list[step].window.begin, 30 * kMs);
  }
}

TEST(StepEdges, ALongStepThatADeviceBeginsLateEndsWhereTimeDoes) {
  XSpaceBuilder space;
  space.Plane("/device:GPU:0").Line("Stream #7").Add("gemm", 0, kMs);
  const HostModel model = ImportXSpace(ReadTrace(space.Bytes()).value()).value();
  constexpr Picos kEndOfTime = 2 * kMaxPicos;
  HostSteps steps;
  steps.list.push_back({.window = {0, kEndOfTime}});
  steps.by_device[0].list = steps.list;
  for (const Picos begin : {kMaxPicos, kEndOfTime}) {
    steps.by_device[0].list[0].window.begin = begin;
    const std::vector<HostBreakdown> units = BreakDownUnits(model, steps, {});
    EXPECT_EQ(units.at(0).steps.at(0).Total(), ToMs(kEndOfTime - begin));
  }
}

TEST(StepEdges, AGpuStepLiesWhereItsKernelsRan) {
  XSpaceBuilder space;
  LineBuilder& stream = space.Plane("/device:GPU:0").Line("Stream #7");
  stream.Add("launched_earlier", 0, 20 * kMs, {{"correlation_id", int64_t{1}}});
  for (int64_t step = 0; step < 6; ++step) {
    space.Thread("python").Add("train", step * kMs, kMs, {{"step_num", step}});
    for (int64_t kernel = 0; kernel < 2; ++kernel) {
      const Stats id = {{"correlation_id", 10 + 2 * step + kernel}};
      space.Thread("python").Add("cuLaunchKernel", step * kMs + kernel * kUs, kUs, id);
      // The capture ends in the middle of step 3.
      const int64_t start = (20 + 10 * step + 5 * kernel) * kMs;
      if (start < 55 * kMs) stream.Add("gemm", start, 5 * kMs, id);
    }
  }
  const HostSummary host = SummaryOf("host", space);
  EXPECT_EQ(host.steps.list[1].window, (Interval{30 * kMs, 40 * kMs}));
  EXPECT_EQ(host.steps.On(1).list[1].window, (Interval{kMs, 2 * kMs}));
  const Summary summary = SessionOf(space);
  EXPECT_EQ(summary.step_count, 3);
  EXPECT_EQ(summary.cut_steps, 3);
  EXPECT_EQ(summary.step_ms, 10);
}

XSpaceBuilder LaunchedTpuCapture() {
  XSpaceBuilder space = TpuCapture(0, 19);
  for (int64_t step = 0; step < 4; ++step) {
    const Stats consumes = {{"_ct", int64_t{12}}, {"_c", step}};
    space.Plane("/device:TPU:0")
        .Line("XLA Modules")
        .Add("f(1)", 10 * step * kMs, 9 * kMs, consumes);
    if (step < 2) continue;  // Launched before the capture.
    space.Thread("python")
        .Add("train", step * kMs, kMs, {{"step_num", 500 + step}})
        .Add("Execute", step * kMs, kUs, {{"_pt", int64_t{12}}, {"_p", step}});
  }
  return space;
}

TEST(StepEdges, ATpusStepsTakeTheNumbersOfTheirLaunches) {
  std::vector<int64_t> numbers;
  const HostSummary host = SummaryOf("host", LaunchedTpuCapture());
  for (const Step& step : host.steps.list) numbers.push_back(step.number);
  EXPECT_THAT(numbers, ElementsAre(500, 501, 502, 503));
}

TEST(StepEdges, LaunchesThatCannotBeReadAreOwnedUpTo) {
  const TempDir dir;
  const Location file = dir.Write("host.xplane.pb", LaunchedTpuCapture().Bytes());
  const HostModel model = ImportHost(StoreFor(file).Open(file).value()).value();
  dir.Write("host.xplane.pb", "");
  ProgramLibrary programs;
  const HostSummary host = Summarise("host", model, programs);
  EXPECT_FALSE(host.steps.numbered);
  EXPECT_THAT(host.warnings, testing::Contains(HasSubstr("steps are not tied to their launches")));
}

TEST(StepEdges, CompilationIsAShareOfItsOwnHostsStep) {
  XSpaceBuilder slow, quick;
  for (int64_t step = 0; step < 4; ++step) {
    for (auto [space, length] : {std::pair(&slow, 100 * kMs), {&quick, 10 * kMs}}) {
      space->Thread("python").Add("train", step * length, length, {{"step_num", step}});
      space->Thread("python").Add("dot", step * length, kMs, {{"hlo_op", "dot"}});
    }
    slow.Thread("python").Add("backend_compile", (100 * step + 10) * kMs, 80 * kMs);
  }
  const std::vector<HostSummary> hosts = {SummaryOf("slow", slow), SummaryOf("quick", quick)};
  const Finding finding = SessionOf(hosts).findings.at(0);
  EXPECT_EQ(finding.kind, "compilation");
  EXPECT_DOUBLE_EQ(finding.share.value(), 0.8);
}

TEST(StepEdges, DroppedEventsMakeTotalsPartialAndAreNotCalledIdleTime) {
  XSpaceBuilder tpu = TpuCapture(0, 24);
  EXPECT_FALSE(SessionOf(tpu).partial);
  EXPECT_EQ(SessionOf(tpu).findings.at(0).kind, "idle");
  XSpaceBuilder warned = tpu;
  warned.warnings.emplace_back("Detected GPU events dropped on worker0: Profiler has collected 5");
  tpu.Plane("/device:TPU:0").Line("XLA TraceMe").Add("Trace Buffers Dropped", 0, kMs);
  for (const Summary& summary : {SessionOf(tpu), SessionOf(warned)}) {
    EXPECT_THAT(Headline(summary, 0), HasSubstr("totals are partial"));
    EXPECT_THAT(summary.findings, testing::IsEmpty());
  }
}

}  // namespace
}  // namespace fleetprof

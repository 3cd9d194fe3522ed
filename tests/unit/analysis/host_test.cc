// One host's steps, breakdown and ops, from traces whose truth is known.
#include <gmock/gmock.h>

#include "present/headline.h"
#include "session_of.h"
#include "support/summarise.h"
#include "support/xspace_builder.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::DoubleNear;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Pointwise;

// Compute, collectives, input, copies, idle.
void ExpectBreakdown(const Summary& summary, const std::vector<double>& expected) {
  const Breakdown& t = summary.breakdown.value().times;
  EXPECT_THAT((std::vector{t.compute, t.collectives, t.input, t.copies, t.idle}),
              Pointwise(DoubleNear(1e-9), expected));
}

std::vector<std::string> OpsOf(const Summary& summary) {
  std::vector<std::string> ops;
  ops.reserve(summary.top_ops.size());
  for (const TopOp& op : summary.top_ops) {
    ops.push_back(testing::PrintToString(op.time.count) + " " + op.id.program + "/" + op.id.name +
                  " " + testing::PrintToString(op.time.self_ms));
  }
  return ops;
}

Stats StepNumber(int64_t number) { return {{"step_num", number}, {"_r", int64_t{1}}}; }

TEST(Host, AStepsPartsAddUpToItsPeriod) {
  XSpaceBuilder space;
  for (int step = 0; step < 4; ++step) {
    const int64_t t = step * 12 * kMs;
    space.Thread("python").Add("train", t, 10 * kMs, StepNumber(step));
    space.Thread("python").Add("load_batch", t + 10 * kMs, 2 * kMs);
    space.Thread("prefetcher").Add("load_batch", t, 12 * kMs);
    space.Thread("a").AddOp("dot.1", t, 4 * kMs).Add("end: dot.1", t + 3 * kMs, kMs);
    space.Thread("b").AddOp("all-reduce.2", t + 3 * kMs, 6 * kMs);
  }
  const Summary summary = SessionOf(space);
  EXPECT_EQ(summary.step_count, 4);
  EXPECT_EQ(summary.step_ms, 10);
  EXPECT_EQ(summary.period_ms, 12);
  ExpectBreakdown(summary, {4, 5, 2, 0, 1});
  EXPECT_EQ(summary.hosts[0].collective_ms, 6);
  EXPECT_EQ(summary.hosts[0].collective_wait_ms, std::nullopt);
  EXPECT_THAT(OpsOf(summary), ElementsAre("4 jit_step/all-reduce.2 24", "4 jit_step/dot.1 16"));
  EXPECT_THAT(Headline(summary, 0), testing::HasSubstr("costs 5.00 ms a step (42% of 12.0 ms)"));
}

TEST(Host, ALoopDoesNotHideItsCollectiveAndTheHloNamesBoth) {
  XSpaceBuilder space;
  space.SetOpcodes({{"layers.1", "while"}, {"sync.2", "all-reduce"}});
  space.Thread("python").Add("train", 0, 10 * kMs, StepNumber(1));
  space.Thread("a").AddOp("layers.1", 0, 10 * kMs).AddOp("sync.2", kMs, 7 * kMs);
  const Summary summary = SessionOf(space);
  ExpectBreakdown(summary, {3, 7, 0, 0, 0});
  EXPECT_THAT(OpsOf(summary), ElementsAre("1 jit_step/sync.2 7", "1 jit_step/layers.1 3"));
  EXPECT_EQ(summary.period_ms, std::nullopt);
}

TEST(Host, AnOpThatHandsItsWorkToAPoolLastsUntilItsEndMark) {
  XSpaceBuilder space;
  space.Thread("pool").Add("end: dot.1", -kMs, kUs);  // Of a run before the capture.
  for (int step = 0; step < 2; ++step) {
    const int64_t t = step * 10 * kMs;
    space.Thread("python").Add("train", t, 10 * kMs, StepNumber(step));
    space.Thread("a").AddOp("dot.1", t, kMs);
    space.Thread("pool")
        .Add("ThunkExecutor::Execute", t + 7 * kMs, 2 * kMs)
        .AddOp("tanh.2", t + 7 * kMs, 2 * kMs)
        .Add("end: dot.1", t + 9 * kMs, kUs);
  }
  const Summary summary = SessionOf(space);
  ExpectBreakdown(summary, {9, 0, 0, 0, 1});
  EXPECT_THAT(OpsOf(summary), ElementsAre("2 jit_step/dot.1 14", "2 jit_step/tanh.2 4"));
}

TEST(Host, AnOpIsDoneWhenTheThreadThatMarksItTurnsToThoseThatWaitedForIt) {
  XSpaceBuilder space;
  space.Thread("python").Add("train", 0, 10 * kMs, StepNumber(1));
  space.Thread("a").AddOp("tanh.1", 0, kMs);
  space.Thread("pool")
      .Add("ThreadpoolListener::StartRegion", kMs, 0)
      .AddOp("all-reduce.2", 2 * kMs, 6 * kMs)
      .AddOp("add.3", 8 * kMs, kMs)
      .Add("end: add.3", 9 * kMs, 0)
      .Add("end: tanh.1", 9 * kMs + kUs, 0)
      .Add("ThreadpoolListener::StopRegion", 9 * kMs + 2 * kUs, 0);
  ExpectBreakdown(SessionOf(space), {3, 6, 0, 0, 1});
}

TEST(Host, TensorFlowsInputWaitIsNotHiddenByThePipelinesOwnOps) {
  XSpaceBuilder space;
  space.Thread("python").Add("train", 0, 10 * kMs, StepNumber(1));
  space.Thread("compute").Add("IteratorGetNext:IteratorGetNext", 0, 5 * kMs);
  space.Thread("data").Add("decode:DecodeJpeg", 0, 5 * kMs);
  space.Thread("compute").Add("dense/MatMul:MatMul", 5 * kMs, 2 * kMs);
  space.Thread("collective_ops").Add("CollectiveReduceV2:CollectiveReduceV2", 7 * kMs, 3 * kMs);
  ExpectBreakdown(SessionOf(space), {2, 3, 5, 0, 0});
}

TEST(Host, GpusAreAveragedAndLaunchesAreNotOps) {
  XSpaceBuilder space;
  const Stats launch = {{"hlo_op", "dot.1"}, {"hlo_module", "m"}, {"correlation_id", int64_t{1}}};
  space.Thread("python").Add("train", 0, 10 * kMs, StepNumber(1)).Add("cuLaunch", 0, kMs, launch);
  space.Plane("/device:GPU:0").Line("Stream #7(Compute)").Add("gemm", 0, 6 * kMs, launch);
  space.Plane("/device:GPU:0").Line("XLA Ops").Add("dot.1", 0, 10 * kMs);
  space.Plane("/device:GPU:1").Line("Stream #8").Add("ncclKernel_AllReduce", 0, 4 * kMs);
  space.Plane("/device:GPU:1").Line("Stream #9").Add("MemcpyD2H", 3 * kMs, 3 * kMs);
  space.Plane("/device:GPU:2");
  const Summary summary = SessionOf(space);
  EXPECT_EQ(summary.hosts[0].devices, 3);
  ExpectBreakdown(summary, {3, 2, 0, 1, 4});
  EXPECT_THAT(OpsOf(summary),
              ElementsAre("1 m/dot.1 6", "1 /ncclKernel_AllReduce 4", "1 /MemcpyD2H 3"));
}

TEST(Host, ATpusOwnStepsGoBeforeTheHostsLaunches) {
  XSpaceBuilder space;
  PlaneBuilder& tpu = space.Plane("/device:TPU:0");
  tpu.metadata["%x = f32[] all-reduce()"] = {"x", {{"hlo_category", "all-reduce"}}};
  for (int step = 0; step < 3; ++step) {
    space.Thread("python").Add("train", step * kMs, kMs, StepNumber(step));
    tpu.Line("Steps").Add(std::to_string(step), step * 20 * kMs, 20 * kMs);
    tpu.Line("XLA Ops").Add("%x = f32[] all-reduce()", step * 20 * kMs, 5 * kMs);
    tpu.Line("Async XLA Ops").Add("%x = f32[] all-reduce()", step * 20 * kMs, 19 * kMs);
  }
  const Summary summary = SessionOf(space);
  EXPECT_EQ(summary.step_ms, 20);
  ExpectBreakdown(summary, {0, 5, 0, 0, 15});
}

TEST(Host, StepsAreInferredFromARepeatedProgramCutAtBothEnds) {
  XSpaceBuilder space;
  LineBuilder& ops = space.Thread("a");
  ops.AddOp("last.3", 0, kMs);
  for (int run = 0; run < 5; ++run) {
    const int64_t t = (5 + run * 10) * kMs;
    ops.AddOp("first.1", t, kMs).AddOp("body.2", t + kMs, kMs).AddOp("body.2", t + 2 * kMs, kMs);
    if (run < 4) ops.AddOp("last.3", t + 5 * kMs, kMs);
  }
  const Summary summary = SessionOf(space);
  EXPECT_TRUE(summary.steps_inferred);
  EXPECT_EQ(summary.step_count, 4);
  EXPECT_EQ(summary.step_ms, 6);
  EXPECT_EQ(summary.period_ms, 10);
  EXPECT_EQ(summary.step_name, "jit_step");
}

TEST(Host, WhatWasNotMeasuredIsAbsentWithItsReason) {
  XSpaceBuilder space;
  space.Thread("python").Add("compile", 0, kMs);
  const Summary summary = SessionOf(space);
  EXPECT_EQ(summary.step_ms, std::nullopt);
  EXPECT_EQ(summary.hosts[0].collective_ms, std::nullopt);
  EXPECT_FALSE(summary.breakdown.has_value());
  EXPECT_THAT(summary.not_measured.at(0).reason, HasSubstr("no step markers"));
  EXPECT_EQ(Headline(summary, 1),
            "The capture holds 1 event, but no steps and no ops: the job was idle, hung, or inside "
            "one call for all of it (1 of 2 files could not be read).");
}

}  // namespace
}  // namespace fleetprof

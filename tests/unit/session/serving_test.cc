#include "analysis/host/latency.h"
#include "import/import_host.h"
#include "import/xla/links/find_links.h"
#include "import/xla/serving/requests.h"
#include "model/links.h"
#include "support/fill_table.h"
#include "support/read_trace.h"
#include "support/status_matchers.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::IsEmpty;

Stats Produces(int64_t id) { return {{"_pt", 0}, {"_p", id}}; }
Stats Consumes(int64_t id) { return {{"_ct", 0}, {"_c", id}}; }
const Stats kRequest = {{"_r", -1}};

class LinksTest : public testing::Test {
 protected:
  void Build() {
    trace = ImportXSpace(ReadTrace(space.Bytes()).value()).value().trace;
    links = FindLinks(trace).value();
  }

  EventRef Find(std::string_view name) const {
    for (uint32_t p = 0; p < trace.planes.size(); ++p) {
      for (uint32_t t = 0; t < trace.planes[p].tracks.size(); ++t) {
        for (uint32_t e = 0; e < trace.planes[p].tracks[t].size(); ++e) {
          if (TypeOf(trace, {p, t, e}).name == name) return {p, t, e};
        }
      }
    }
    throw std::out_of_range(std::string(name));
  }

  XSpaceBuilder space;
  Trace trace;
  Links links;
};

TEST_F(LinksTest, ALaunchLeadsToItsWorkAndBack) {
  const Stats run = {{"run_id", 5}, {"queue_id", 0}, {"device_ordinal", 1}};
  space.Thread("python")
      .Add("call", 0, 9 * kUs)
      .Add("cuLaunchKernel", kUs, kUs, {{"correlation_id", 7}})
      .Add("DoEnqueueProgram", 3 * kUs, kUs, run)
      .Add("async", 5 * kUs, kUs, {{"_a", 1}});
  space.Plane("/device:GPU:0").Line("Stream #1").Add("gemm", kMs, kMs, {{"correlation_id", 7}});
  space.Plane("/device:TPU:0").Line("XLA Modules").Add("elsewhere", kMs, kMs, run);
  space.Plane("/device:TPU:1").Line("XLA Modules").Add("program", kMs, kMs, run);
  space.Plane("/device:TPU:1").Line("XLA Ops").Add("op", kMs, kUs).Add("stray", 3 * kMs, kUs);
  Build();
  EXPECT_THAT(links.Effects(Find("cuLaunchKernel")), ElementsAre(Find("gemm")));
  EXPECT_THAT(links.Causes(Find("gemm")), ElementsAre(Find("cuLaunchKernel")));
  EXPECT_THAT(links.Effects(Find("DoEnqueueProgram")), ElementsAre(Find("program")));
  EXPECT_THAT(links.Causes(Find("op")), IsEmpty());
  EXPECT_EQ(links.Parent(Find("op")), Find("program"));
  EXPECT_EQ(links.Parent(Find("stray")), std::nullopt);
  EXPECT_EQ(links.Parent(Find("async")), std::nullopt);
  EXPECT_EQ(Owners(links, std::vector{Find("call")}).Of(Find("op")), 0);
}

TEST_F(LinksTest, ALineOfLaunchesJoinsTheThreadThatFitsIt) {
  space.Thread("waiting").Add("wait", 0, 9 * kMs);
  space.Thread("busy").Add("by chance", kMs, 2 * kUs);
  space.Thread("launching").Add("first", kMs, 9 * kUs).Add("second", 2 * kMs, 9 * kUs);
  space.Thread("Host Threads/7").Add("one", kMs + kUs, kUs).Add("two", 2 * kMs + kUs, kUs);
  Build();
  EXPECT_EQ(links.Parent(Find("one")), Find("first"));
  EXPECT_EQ(links.Parent(Find("two")), Find("second"));
}

TEST_F(LinksTest, WorkBelongsToItsCauseBeforeTheThreadThatTookItUp) {
  space.Thread("a").Add("a", 0, kMs, Produces(1));
  space.Thread("b").Add("b", 0, kMs, Produces(2));
  space.Thread("pool")
      .Add("ThreadpoolListener::StartRegion", kUs, 0, Consumes(1))
      .Add("for a", 2 * kUs, 5 * kUs)
      .Add("for b", 3 * kUs, kUs, Consumes(2))
      .Add("ExecutorState::Process", 8 * kUs, kUs, {{"id", 4}, {"iter_num", 0}})
      .Add("ThreadpoolListener::StopRegion", 10 * kUs, 0)
      .Add("after", 11 * kUs, kUs);
  space.Thread("data").Add("IteratorGetNextOp::DoCompute", kMs, kUs, {{"id", 4}, {"iter_num", 0}});
  Build();
  Owners owners(links, std::vector{Find("a"), Find("b")});
  EXPECT_EQ(owners.Of(Find("for a")), 0);
  EXPECT_EQ(owners.Of(Find("for b")), 1);
  EXPECT_EQ(owners.Of(Find("ExecutorState::Process")), std::nullopt);
  EXPECT_EQ(owners.Of(Find("after")), std::nullopt);
  EXPECT_THAT(links.Causes(Find("IteratorGetNextOp::DoCompute")),
              ElementsAre(Find("ExecutorState::Process")));
}

TEST_F(LinksTest, CyclesLongChainsAndOverusedIdsAreSafe) {
  constexpr int64_t kLength = 100'000;
  LineBuilder& ring = space.Thread("ring");
  for (int64_t i = 0; i < kLength; ++i) {
    ring.Add("ring", i * kUs, 1, {{"_ct", 0}, {"_c", i}, {"_pt", 0}, {"_p", (i + 1) % kLength}});
  }
  for (int64_t i = 0; i < 64; ++i) {
    space.Thread("crowd").Add("gives", i * kUs, 1, Produces(-1)).Add("takes", kMs, 1, Consumes(-1));
  }
  Build();
  EXPECT_EQ(Owners(links, std::vector{Find("gives")}).Of(Find("ring")), std::nullopt);
  EXPECT_THAT(links.Effects(Find("gives")), IsEmpty());
}

size_t RequestCount(const XSpaceBuilder& space) {
  return FindRequestSpans(ReadTrace(space.Bytes()).value()).size();
}

TEST(RequestSpans, AreTheOutermostLayerAndWhatIsMarked) {
  XSpaceBuilder space;
  space.Thread("a").Add("SessionRun", 0, kMs).Add("FunctionRun", 2 * kMs, kMs, {{"_r", 1}});
  space.Thread("b").Add("RunGraph", kUs, kUs);
  EXPECT_EQ(RequestCount(space), 1);
  space.Thread("c").Add("predict", 0, kMs, kRequest).Add("SessionRun", kUs, kUs);
  space.Thread("d").Add("ProcessBatch", 0, kMs).Add("SessionRun", kUs, kUs);
  EXPECT_EQ(RequestCount(space), 2);
}

TEST(RequestSpans, AreNoneInTraining) {
  XSpaceBuilder serving;
  serving.Thread("a").Add("SessionRun", 0, kMs).Add("image_gradients/Sub:Sub", kUs, kUs);
  EXPECT_EQ(RequestCount(serving), 1);
  for (const char* name : {"tower/gradients/dense/MatMul:MatMul", "gradient_tape/Relu:ReluGrad",
                           "Adam/update:ResourceApplyAdam", "TraceContext"}) {
    XSpaceBuilder space = serving;
    space.Thread("b").Add(name, 0, kUs);
    EXPECT_EQ(RequestCount(space), 0) << name;
  }
  XSpaceBuilder marked = serving;
  marked.Thread("b").Add("train", 0, kMs, {{"step_num", 1}});
  EXPECT_EQ(RequestCount(marked), 0);
  PlaneBuilder& tpu = serving.Plane("/device:TPU:0");
  tpu.Line("XLA Ops").Add("fusion", 0, kUs);
  tpu.metadata["fusion"].stats = {{"tf_op", "jit(f)/transpose(jvp(dense))/dot_general:"}};
  EXPECT_EQ(RequestCount(serving), 0);
}

TEST(Latency, IsOverAllHostsRequests) {
  std::vector<RequestSpans> hosts(3);
  EXPECT_FALSE(LatencyOf(hosts));
  for (int64_t i = 1; i <= 200; ++i) hosts[i % 2].list.push_back({(1000 - i) * kMs, 1000 * kMs});
  const Latency latency = LatencyOf(hosts).value();
  EXPECT_THAT((std::vector{latency.mean_ms, latency.p50_ms, latency.p90_ms, latency.p99_ms}),
              ElementsAre(100.5, 101, 181, 199));
  EXPECT_EQ(latency.count, 200);
  EXPECT_DOUBLE_EQ(latency.per_second, 100 / 0.2 + 100 / 0.199);
}

TEST(Requests, OneThatIsSplitHasTheWorkOfAllItsBatches) {
  XSpaceBuilder space;
  space.Thread("client")
      .Add("SessionRun", 0, 10 * kMs)
      .Add("ScheduleWithSplit", kMs, kMs, {{"batching_input_task_size", 6}})
      .Add("ScheduleOutputTask", kMs + kUs, kUs, Produces(1))
      .Add("ScheduleOutputTask", kMs + 3 * kUs, kUs, Produces(2));
  space.Thread("batcher")
      .Add("ProcessBatch", 2 * kMs, 3 * kMs, Consumes(1))
      .Add("dense:MatMul", 3 * kMs, kMs)
      .Add("ProcessBatch", 6 * kMs, 5 * kMs, Consumes(2))
      .Add("ConcatInputTensors", 6 * kMs, kUs,
           {{"batch_size_after_padding", 4}, {"padding_amount", 2}})
      .Add("dense:MatMul", 7 * kMs, 2 * kMs)
      .Add("ProcessBatch", 20 * kMs, kMs)
      .Add("ConcatInputTensors", 20 * kMs, kUs,
           {{"batch_size_after_padding", INT64_MAX}, {"padding_amount", INT64_MIN}});
  const Hosts hosts = {{"a", space}};
  EXPECT_THAT(Lines(Fill(hosts, "requests"),
                    {"latency_ms", "pre_ms", "batch_wait_ms", "h2d_ms", "compute_ms", "post_ms",
                     "other_ms", "overrun_ms", "delay_ms", "size"}),
              ElementsAre("10,2,1,,3,1,3,1,2,6"));
  EXPECT_THAT(Lines(Fill(hosts, "batches"), {"compute_ms", "delay_ms", "requests", "efficiency"}),
              ElementsAre("1,2,1,", "2,6,1,0.5", ",,0,"));
}

TEST(Requests, CoverAllHostsAndHonourSteps) {
  Hosts hosts;
  for (const int64_t step : {1, 2}) {
    for (const auto& [host, length] : {std::pair("a", kMs), std::pair("b", 3 * kMs)}) {
      hosts[host].Thread("main").Add("decode", step * 10 * kMs, 9 * kMs, {{"step_num", step}});
      hosts[host].Thread("client").Add("ask", step * 10 * kMs, step * length, kRequest);
    }
  }
  EXPECT_THAT(Lines(Fill(hosts, "requests", {.steps = StepRange{2, 2}}), {"host", "latency_ms"}),
              ElementsAre("a,2", "b,6"));
  EXPECT_THAT(Lines(Fill(hosts, "request_latency"), {"statistic", "latency_ms", "host"}),
              ElementsAre("mean,3,", "min,1,a", "p50,3,b", "p75,6,b", "p90,6,b", "p99,6,b",
                          "p99.9,6,b", "max,6,b"));
}

}  // namespace
}  // namespace fleetprof

#include <gmock/gmock.h>

#include <random>

#include "support/fill_table.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;

// Steps of 10 ms whose one collective the host enters after `arrival_ms` and leaves after 9.
XSpaceBuilder TensorFlowHost(int64_t group_key, int64_t arrival_ms, int64_t end_ms = 9) {
  XSpaceBuilder space;
  for (int64_t step = 0; step < 4; ++step) {
    const int64_t t = 10 * step * kMs;
    space.Thread("python").Add("train", t, 10 * kMs, {{"step_num", step}});
    space.Thread("compute").Add("matmul:MatMul", t, arrival_ms * kMs);
    space.Thread("collective_ops")
        .Add("CompleteParams", t, kUs, {{"group_key", group_key}, {"group_size", int64_t{2}}})
        .Add("sum:CollectiveReduceV2", t + arrival_ms * kMs, (end_ms - arrival_ms) * kMs,
             {{"group_key", group_key}, {"shape", "(float[1000,500];int32[])"}});
  }
  return space;
}

TEST(Collectives, TensorFlowsGroupsAreKeptApart) {
  const Hosts hosts = {{"a", TensorFlowHost(1, 2)},
                       {"b", TensorFlowHost(2, 1, 3)},
                       {"c", TensorFlowHost(1, 7)},
                       {"d", TensorFlowHost(2, 1, 3)}};
  EXPECT_THAT(Lines(Fill(hosts, "collectives"),
                    {"group_key", "count", "bytes", "waiting_ms", "transfer_ms", "gb_per_s"}),
              ElementsAre("1,8,2000000,20,16,1", "2,8,2000000,0,16,1"));
  EXPECT_THAT(Lines(Fill(hosts, "causes"), {"host", "excess_ms", "name"}),
              ElementsAre("c,5,matmul:MatMul"));
  EXPECT_THAT(Lines(Fill(hosts, "collectives", {.hosts = {"a"}, .steps = StepRange{1, 2}}),
                    {"count", "waiting_ms", "last"}),
              ElementsAre("2,10,c CPU:0"));
}

TEST(Collectives, ACallThatOneHostLacksMisleadsNoOther) {
  Hosts hosts = {{"a", TensorFlowHost(1, 2)}, {"b", TensorFlowHost(1, 7)}};
  auto& events = hosts["b"].Thread("collective_ops").events;
  events.erase(events.begin() + 3);
  EXPECT_THAT(Lines(Fill(hosts, "collectives"), {"count", "matched", "waiting_ms"}),
              ElementsAre("7,6,15"));
  EXPECT_THAT(Lines(Fill(hosts, "steps", {.hosts = {"a"}}), {"step", "wait_ms"}),
              ElementsAre("0,5", "1,", "2,5", "3,5"));
}

TEST(Collectives, NcclAndRcclKernelsAreKnownInAnyCase) {
  XSpaceBuilder space;
  LineBuilder& stream = space.Plane("/device:GPU:0").Line("Stream #7");
  stream.Add("ncclKernel_AllGather_RING_LL_Sum_int8_t", 0, 4 * kMs)
      .Add("void NCCLDEVKERNEL_ReduceScatter_Sum_bf16(ncclDevComm*)", 4 * kMs, 3 * kMs)
      .Add("rccl_main_kernel", 7 * kMs, 2 * kMs);
  EXPECT_THAT(Lines(Fill({{"a", space}}, "collectives"), {"kind", "exposed_ms", "waiting_ms"}),
              ElementsAre("all-gather,4,", "reduce-scatter,3,", ",2,"));
}

TEST(Transfers, SendsReceivesAndDeviceCopiesAreDeviceToDeviceTime) {
  XSpaceBuilder cpu;
  const auto receive = [](const char* link) {
    return Stats{{"kernel_type", "_Recv"}, {"name", "w"}, {link, int64_t{5}}};
  };
  cpu.Thread("python").Add("train", 0, 10 * kMs, {{"step_num", int64_t{1}}});
  cpu.Thread("compute").Add("ExecutorState::ProcessAsync::Start", 0, kUs, receive("_p"));
  cpu.Thread("rpc").Add("ExecutorState::ProcessAsync::Done", 3 * kMs, kMs, receive("_c"));
  cpu.Thread("compute").Add("m:MatMul", 3 * kMs, 2 * kMs).Add("g:_Send", 5 * kMs, 2 * kMs);
  cpu.Thread("rpc").Add("RecvTensor", 8 * kMs, kMs);
  XSpaceBuilder gpu;
  gpu.Thread("python").Add("train", 0, 10 * kMs, {{"step_num", int64_t{1}}});
  gpu.Plane("/device:GPU:0")
      .Line("Stream #7")
      .Add("gemm", 0, kMs)
      .Add("MemcpyP2P", kMs, 5 * kMs, {{"memcpy_details", "size:10000000 dest:1"}});

  const Hosts hosts = {{"cpu", cpu}, {"gpu", gpu}};
  EXPECT_THAT(Lines(Fill(hosts, "steps"), {"compute_ms", "device_to_device_ms", "idle_ms"}),
              ElementsAre("2,6,2", "1,5,4"));
  EXPECT_THAT(Lines(Fill(hosts, "transfers"), {"name", "total_ms", "gb_per_s"}),
              ElementsAre("MemcpyP2P,5,2", "w:_Recv,4,", "g:_Send,2,", "RecvTensor,1,"));
}

TEST(Clocks, TheTrueOffsetLiesWithinTheUncertainty) {
  for (unsigned seed = 0; seed < 10; ++seed) {
    std::mt19937 random(seed);
    const int64_t ahead_ns = static_cast<int64_t>(random() % 8'000'000) * 1000 - 4'000'000'000;
    Hosts hosts;
    hosts["a"].SetStartTime(kSomeUnixNs);
    hosts["b"].SetStartTime(kSomeUnixNs + ahead_ns);
    // No markers, and the members leave each collective up to 0.1 ms apart.
    for (int64_t step = 0, t = 0; step < 1000; ++step, t += 9 * kMs + random() % 2000 * kUs) {
      for (auto& [name, space] : hosts) {
        const int64_t length = 2 * kMs + random() % 100 * kUs;
        space.Thread("ops").AddOp("dot.1", t, 5 * kMs).AddOp("all-reduce.2", t + 5 * kMs, length);
      }
    }
    const Cells row = Fill(hosts, "clocks").value().table.rows.at(1);
    const double uncertainty_ms = std::get<double>(row[2].value());
    EXPECT_NEAR(std::get<double>(row[1].value()), ahead_ns / 1e6, uncertainty_ms) << seed;
    EXPECT_LT(uncertainty_ms, 0.1) << seed;
  }
}

TEST(Clocks, WithNoCollectivesTheRecordedStartTimesServe) {
  Hosts hosts;
  for (const int64_t host : {0, 1}) {
    XSpaceBuilder& space = hosts["h" + std::to_string(host)];
    space.SetStartTime(kSomeUnixNs + host * 3'000'000);
    space.Thread("ops").AddOp("dot.1", 0, kMs);
  }
  const auto clocks = Fill(hosts, "clocks");
  EXPECT_THAT(Lines(clocks, {"offset_ms", "method", "start_ms"}),
              ElementsAre("0,reference,0", ",recorded start time,3"));
  EXPECT_THAT(clocks->notes, ElementsAre(HasSubstr("recorded start times")));
}

}  // namespace
}  // namespace fleetprof

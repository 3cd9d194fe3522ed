#include <gmock/gmock.h>

#include <cmath>
#include <protozero/pbf_writer.hpp>

#include "support/fill_table.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::ElementsAre;

using Fields = std::vector<std::pair<uint32_t, std::variant<int64_t, std::string>>>;

std::string Proto(const Fields& fields) {
  std::string bytes;
  protozero::pbf_writer writer(bytes);
  for (const auto& [number, value] : fields) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      writer.add_string(number, *text);
    } else {
      writer.add_int64(number, std::get<int64_t>(value));
    }
  }
  return bytes;
}

TEST(Counters, APeriodicSampleGivesARowForEachOfItsNumbers) {
  Hosts hosts;
  hosts["a"]
      .Plane("/device:GPU:1")
      .Line("_counters_")
      .Add("power", 2 * kMs, 0, {{"watts", 2.5}})
      .Add("power", 0, 0, {{"watts", 1.5}})
      .Add("power", 3 * kMs, 0, {{"watts", std::nan("")}})
      .Add("link", kMs, 0, {{"in", 3}, {"out", INT64_MAX}, {"note", "7"}});
  EXPECT_THAT(Lines(Fill(hosts, "counters"), {"device", "start_ms", "counter", "value"}),
              ElementsAre("GPU:1,1,link: in,3", "GPU:1,1,link: out,9223372036854775807",
                          "GPU:1,0,power,1.5", "GPU:1,2,power,2.5"));
}

TEST(Counters, ASampleMayHaveAnyNumberOfValues) {
  Stats all;
  for (int64_t i = 0; i < 300; ++i) all.emplace_back(std::to_string(1000 + i), i);
  Hosts hosts;
  hosts["a"]
      .Plane("/device:GPU:0")
      .Line("_counters_")
      .Add("pm", 0, 0, all)
      .Add("pm", kMs, 0, {all[0], all[299]});
  const std::vector<std::string> lines = Lines(Fill(hosts, "counters"), {"counter", "value"});
  EXPECT_EQ(lines.size(), 302);
  EXPECT_EQ(std::ranges::count(lines, "pm: 1299,299"), 2);
}

TEST(Utilization, AUnitWhoseCountersWereNotReadIsLeftOut) {
  const std::string block = "VF_CHIP_TC_TCS_TC_MISC_TCS_STATS_TCS_STATS_COUNTERS_UNPRIVILEGED_";
  Hosts hosts;
  PlaneBuilder& tpu = hosts["a"].Plane("/device:TPU:0");
  tpu.stats = {{"device_type_string", "TPU v6 Lite"}};
  tpu.Line("matmul")
      .Add(block + "COUNT_CYCLES", 0, 0, {{"counter_value", 1000}})
      .Add(block + "COUNT_VLD_INSTRUCTION_0", 0, 0, {{"counter_value", 300}})
      .Add(block + "COUNT_VLD_INSTRUCTION_1", 0, 0, {{"counter_value", 200}})
      .Add("_die_unprivileged_", 0, 0, {{"counter_value", 1}});
  tpu.Line("unclocked").Add(block + "COUNT_VST_INSTRUCTION", 0, 0, {{"counter_value", 5}});
  EXPECT_THAT(Lines(Fill(hosts, "utilization"), {"line", "unit", "achieved", "share"}),
              ElementsAre("matmul,VMEM loads,500,0.25", "unclocked,VMEM stores,5,"));
}

TEST(Environment, ShowsWhatEachFileRecordsAndNoMore) {
  const std::string advanced = Proto({{1, "tpu_trace_mode"}, {2, Proto({{1, "TRACE_COMPUTE"}})}});
  Hosts hosts;
  hosts["a"].Plane("Task Environment").stats = {
      {"profile_start_time", kSomeUnixNs + 1000},
      {"profile_stop_time", kSomeUnixNs + 2'501'000},
      {"profile_options", RawBytes{Proto({{2, 3}, {7, 1}, {12, advanced}})}},
      {"build", "nightly"}};
  hosts["a"].Thread("executor").Add("gradient_tape/dense/MatMul:MatMul", 0, kMs);
  hosts["b"].Plane("Task Environment").stats = {{"profile_stop_time", INT64_MIN},
                                                {"profile_options", RawBytes{"\x62\x7f"}}};
  hosts["b"].Thread("executor").Add("dense/gradients:MatMul", 0, kMs);
  hosts["c"].Thread("python").Add("work", 0, kMs);
  const auto filled = Fill(hosts, "environment");
  EXPECT_THAT(
      Lines(filled, {"training", "start", "duration_ms", "host_tracer_level", "other"}),
      ElementsAre("true,2026-12-25T10:00:00.000001Z,2.5,3,build=nightly", "false,,,,", ",,,,"));
  EXPECT_EQ(Lines(filled, {"options"})[0], "enable_hlo_proto=true; tpu_trace_mode=TRACE_COMPUTE");
}

// A send and a recv-done of 1000 floats.
std::string OneTransfer() {
  const auto attribute = [](const char* name, const char* value) {
    return Proto({{1, Proto({{1, name}, {2, value}})}});
  };
  const std::string attributes = attribute("_xla_host_transfer_rendezvous", "meet") +
                                 attribute("_xla_megascale_transfer_type", "ONE_TO_ONE");
  const auto op = [&](const char* name, int64_t id) {
    const std::string shape = Proto({{2, 11}, {3, 1000}});
    return Proto({{1, name}, {2, name}, {3, shape}, {35, id}, {68, attributes}});
  };
  const std::string entry =
      Proto({{1, "main"}, {2, op("send", 1)}, {2, op("recv-done", 2)}, {5, 1}, {6, 2}});
  return Proto({{1, Proto({{1, "step"}, {3, entry}, {6, 1}})}});
}

TEST(Megascale, TransfersThatTheCaptureCutsAreLeftOut) {
  Hosts hosts;
  hosts["a"].Plane("/host:metadata").metadata["step(7)"].stats = {
      {"Hlo Proto", RawBytes{OneTransfer()}}};
  PlaneBuilder& tpu = hosts["a"].Plane("/device:TPU:0");
  for (const std::string op : {"send", "recv-done"}) {
    tpu.metadata[op].stats = {{"hlo_category", "host " + op}, {"program_id", 7}};
  }
  tpu.Line("XLA Ops")
      .Add("recv-done", 0, kMs)
      .Add("send", 2 * kMs, kMs)
      .Add("recv-done", 5 * kMs, 3 * kMs)
      .Add("send", 9 * kMs, kMs);
  EXPECT_THAT(Lines(Fill(hosts, "megascale"),
                    {"count", "stall_ms", "slack_ms", "observed_ms", "bytes", "required_gb_per_s"}),
              ElementsAre("1,4,2,6,4000,0.002"));
}

}  // namespace
}  // namespace fleetprof

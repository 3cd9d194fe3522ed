#include "session/tables.h"

#include "support/fill_table.h"
#include "support/status_matchers.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::ElementsAre;

class TablesTest : public testing::Test {
 protected:
  // Steps 7 to 9 on two hosts. In step n, one kernel runs for n microseconds.
  TablesTest() {
    XSpaceBuilder space;
    LineBuilder& stream = space.Plane("/device:GPU:0").Line("Stream #7(Compute)");
    const std::string launch =
        "regs:32 static_shared:16 dynamic_shared:8 grid:2,1,1 block:64,1,1 occ_pct:50";
    stream.Add("only_a_total", 0, kMs, {{"kernel_details", launch}}).events[0].occurrences = 5;
    for (const int64_t step : {9, 8, 7}) {
      space.Thread("python").Add("train", step * kMs, kMs, {{"step_num", step}});
      stream.Add("MemcpyD2D", step * kMs + 20 * kUs, kUs);
      stream.Add("sm90_xmma_gemm", step * kMs, step * kUs,
                 {{"kernel_details", launch}, {"tf_op", "dense/MatMul:MatMul"}});
    }
    hosts = {{"a", space}, {"b", space}};
  }

  Hosts hosts;
};

TEST_F(TablesTest, KernelsAreMergedOverHostsWhateverTheirOrderInTheFile) {
  const auto kernels = Fill(hosts, "kernels");
  EXPECT_THAT(Lines(kernels, {"name", "op", "count", "total_us", "share", "min_us", "max_us"}),
              ElementsAre("sm90_xmma_gemm,dense/MatMul,6,48,1,7,9"));
  EXPECT_THAT(Lines(kernels, {"grid", "registers", "shared_bytes", "occupancy", "tensor_cores"}),
              ElementsAre("\"2,1,1\",32,24,0.5,true"));
}

TEST_F(TablesTest, ASelectionNarrowsEveryTable) {
  const Selection selection{.hosts = {"b"}, .steps = StepRange{8, 8}};
  EXPECT_THAT(Lines(Fill(hosts, "kernels", selection), {"count", "total_us"}), ElementsAre("1,8"));
  EXPECT_THAT(Lines(Fill(hosts, "steps", selection), {"host", "step", "compute_ms", "idle_ms"}),
              ElementsAre("b,8,0.008,0.991"));
  EXPECT_THAT(Lines(Fill(hosts, "hosts", selection), {"host", "steps"}), ElementsAre("b,1"));
}

TEST_F(TablesTest, ASelectionOfNothingSaysSo) {
  EXPECT_EQ(Fill(hosts, "kernels", {.steps = StepRange{20, 30}}).value().why_empty,
            "no step lies in that range");
  EXPECT_THAT(Fill(hosts, "kernels", {.hosts = {"c"}}),
              FailsWith(absl::StatusCode::kNotFound, "'c'"));
}

TEST(StepRange, ParsesAsTyped) {
  const auto bounds = [](const char* text) {
    const StepRange range = ParseStepRange(text).value();
    return std::pair(range.first, range.last);
  };
  EXPECT_EQ(bounds("12"), std::pair(12L, 12L));
  EXPECT_EQ(bounds("10 - 20"), std::pair(10L, 20L));
  EXPECT_EQ(bounds("10-"), std::pair(10L, INT64_MAX));
  for (const char* text : {"", "x", "20-10", "1-2-3", "1--2"}) {
    EXPECT_THAT(ParseStepRange(text), FailsWith(absl::StatusCode::kInvalidArgument, "range"))
        << text;
  }
}

}  // namespace
}  // namespace fleetprof

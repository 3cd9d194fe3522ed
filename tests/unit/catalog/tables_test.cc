#include "catalog/tables.h"

#include "support/status_matchers.h"
#include "support/temp_dir.h"
#include "support/xspace_builder.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::HasSubstr;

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
    dir.Write("a.xplane.pb", space.Bytes());
    dir.Write("b.xplane.pb", space.Bytes());
  }

  absl::StatusOr<FilledTables> Fill(const TableDefinition& definition, const Selection& selection) {
    return FillTables(FindSessions(dir.location()).value().sessions.at(0), {&definition, 1},
                      selection);
  }

  std::string Csv(const TableDefinition& definition, const Selection& selection = {}) {
    const std::string csv = ToCsv(Fill(definition, selection).value().tables.at(0).table);
    return csv.substr(csv.find('\n') + 1);
  }

  TempDir dir;
};

TEST_F(TablesTest, KernelsAreMergedOverHostsWhateverTheirOrderInTheFile) {
  EXPECT_EQ(Csv(KernelsTable()),
            "sm90_xmma_gemm,dense/MatMul,6,48,1,8,7,9,\"2,1,1\",\"64,1,1\",32,24,0.5,true\r\n");
}

TEST_F(TablesTest, ASelectionNarrowsEveryTable) {
  const Selection selection{.hosts = {"b"}, .steps = StepRange{8, 8}};
  EXPECT_THAT(Csv(KernelsTable(), selection), HasSubstr("dense/MatMul,1,8,"));
  EXPECT_EQ(Csv(StepsTable(), selection), "b,8,false,1,1,1,0.008,0,0,0.001,0.991\r\n");
  EXPECT_EQ(Csv(HostsTable(), selection), "b,10,1,1,1,1,0,,0\r\n");
}

TEST_F(TablesTest, ASelectionOfNothingSaysSo) {
  EXPECT_EQ(Fill(KernelsTable(), {.steps = StepRange{20, 30}}).value().tables.at(0).why_empty,
            "no step lies in that range");
  EXPECT_THAT(Fill(KernelsTable(), {.hosts = {"c"}}),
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

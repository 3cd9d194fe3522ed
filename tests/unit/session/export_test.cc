#include "session/export.h"

#include <gmock/gmock.h>

#include <random>

#include "export/nesting_lanes.h"
#include "support/temp_dir.h"
#include "support/xspace_builder.h"

namespace fleetprof::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

absl::StatusOr<std::string> Export(const XSpaceBuilder& space, const ExportChoice& choice = {}) {
  const TempDir dir;
  dir.Write("a.xplane.pb", space.Bytes());
  dir.Write("b.xplane.pb", space.Bytes());
  std::string json;
  const auto sink = [&](std::string_view bytes) {
    json += bytes;
    return absl::OkStatus();
  };
  const ListedSession session = FindSessions(dir.location()).value().sessions.at(0);
  FP_RETURN_IF_ERROR(ExportSession(session, choice, sink, [](const std::string&) {}).status());
  return json;
}

TEST(NestingLanesTest, NoTwoSpansOfALaneCross) {
  std::mt19937 random(1);
  NestingLanes lanes;
  std::vector<std::vector<int64_t>> ends;
  for (int64_t begin = 0; begin < 2000; begin += random() % 2) {
    const int64_t end = begin + random() % 200;
    const size_t lane = lanes.Place(begin, end);
    ASSERT_LE(lane, ends.size());
    if (lane == ends.size()) ends.emplace_back();
    for (const int64_t earlier : ends[lane]) ASSERT_TRUE(earlier <= begin || earlier >= end);
    ends[lane].push_back(end);
  }
  EXPECT_GT(ends.size(), 8);
}

TEST(ExportTest, TimesKeepTheirNanosecondsAndPicoseconds) {
  XSpaceBuilder space;
  space.Thread("t").Add("first", 0, 1'001'000).Add("fine", 2'000'600, 1'700);
  space.Thread("t").Add("last", kMaxPicos, kMaxPicos);
  EXPECT_THAT(Export(space).value(),
              AllOf(HasSubstr(R"("ts":0,"dur":1.001001,"name":"first","args":{})"),
                    HasSubstr(R"("dur":0.001,"name":"fine","args":{"start_ps":2000600,)"
                              R"("duration_ps":1700})"),
                    HasSubstr(R"("duration_ps":"2305843009213693952")")));
}

TEST(ExportTest, TextAndOddNumbersStayValidJson) {
  XSpaceBuilder space;
  space.Thread("t").Add("\"a\\\n", 0, 0,
                        {{"text", InlineText{"\xff"}}, {"x", HUGE_VAL}, {"b", RawBytes{"12"}}});
  EXPECT_THAT(Export(space).value(),
              HasSubstr(R"j("\"a\\\n","args":{"text":"\\xff","x":"inf","b":"(2 bytes)"})j"));
}

TEST(ExportTest, ChoosesByHostAndTime) {
  XSpaceBuilder space;
  space.Thread("t").Add("before", 0, kUs).Add("across", 0, 9 * kUs).Add("after", 2 * kUs, kUs);
  EXPECT_THAT(Export(space, {.hosts = {"b"}, .start_ns = 1000, .end_ns = 2000}).value(),
              AllOf(HasSubstr("b /host:CPU"), HasSubstr("across"), Not(HasSubstr("a /host:CPU")),
                    Not(HasSubstr("before")), Not(HasSubstr("after"))));
  EXPECT_TRUE(absl::IsNotFound(Export(space, {.hosts = {"c"}}).status()));
  EXPECT_TRUE(absl::IsNotFound(Export(space, {.steps = StepRange{1, 2}}).status()));
}

}  // namespace
}  // namespace fleetprof::test

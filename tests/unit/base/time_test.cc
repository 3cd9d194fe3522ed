#include "base/time.h"

#include "support/status_matchers.h"

namespace fleetprof {
namespace {

TEST(Time, ParsesDurationsAsTyped) {
  for (const char* text : {"2000", "2000ms", "2s", " 2 S ", "2.0sec"}) {
    EXPECT_EQ(ParseDuration(text).value().count(), 2000) << text;
  }
  EXPECT_EQ(ParseDuration("1.1s").value().count(), 1100);
  EXPECT_EQ(ParseDuration("0").value().count(), 0);
  EXPECT_EQ(ParseDuration("0.2").value().count(), 1);
}

TEST(Time, RefusesWhatIsNoDuration) {
  for (const char* text : {"", "s", "-1", "2x", "nan", "inf", "1e99", "99999999h"}) {
    EXPECT_THAT(ParseDuration(text),
                test::FailsWith(absl::StatusCode::kInvalidArgument, "is not a duration"))
        << text;
  }
}

TEST(Time, FormatsThreeDigits) {
  EXPECT_EQ(FormatMilliseconds(0.00085), "850 ns");
  EXPECT_EQ(FormatMilliseconds(0.9999), "1.00 ms");
  EXPECT_EQ(FormatMilliseconds(-13.24), "-13.2 ms");
  EXPECT_EQ(FormatMilliseconds(7'200'000), "7200 s");
  EXPECT_EQ(FormatUtc(1'798'192'800'000'000'000), "2026-12-25T10:00:00Z");
}

}  // namespace
}  // namespace fleetprof

#include "base/text.h"

#include <gmock/gmock.h>

#include <algorithm>

namespace fleetprof {
namespace {

using testing::ElementsAre;

TEST(Text, NaturalOrderComparesNumbersByValue) {
  std::vector<std::string> names = {"w10", "w2", "w02", "w", "a9b", "a10", "w2x"};
  std::ranges::sort(names, NaturalLess);
  EXPECT_THAT(names, ElementsAre("a9b", "a10", "w", "w02", "w2", "w2x", "w10"));
}

TEST(Text, InvalidUtf8IsSpelledOut) {
  EXPECT_EQ(ToValidUtf8("größe \xf0\x9f\x90\xa2\n"), "größe \xf0\x9f\x90\xa2\n");
  EXPECT_EQ(ToValidUtf8("a\xff-\xc3"), "a\\xff-\\xc3");
  EXPECT_EQ(ToValidUtf8("\xc0\xaf"), "\\xc0\\xaf");           // Overlong.
  EXPECT_EQ(ToValidUtf8("\xed\xa0\x80"), "\\xed\\xa0\\x80");  // A surrogate.
}

TEST(Text, PrintableTextCannotDriveATerminal) {
  EXPECT_EQ(ToPrintable("\x1b[2Jµ\n\xc2\x9b"), "\\x1b[2Jµ\\x0a\\xc2\\x9b");
}

TEST(Text, ShellQuoteLeavesOneWord) {
  EXPECT_EQ(ShellQuote("/tmp/run-1"), "/tmp/run-1");
  EXPECT_EQ(ShellQuote("it's $x"), "'it'\\''s $x'");
  EXPECT_EQ(ShellQuote(""), "''");
}

TEST(Text, SplitDropsEmptyPieces) { EXPECT_THAT(Split(",a, b,,", ", "), ElementsAre("a", "b")); }

TEST(Text, FormatsQuantities) {
  EXPECT_EQ(FormatCount(1234567), "1,234,567");
  EXPECT_EQ(FormatBytes(999), "999 B");
  EXPECT_EQ(FormatBytes(999'999), "1.0 MB");
  EXPECT_EQ(CountOf(1, "host"), "1 host");
  EXPECT_EQ(CountOf(1000, "host"), "1,000 hosts");
}

TEST(Text, FindsAPartInAnyCase) {
  EXPECT_TRUE(ContainsIgnoringCase("Requester Pays", "ter pAYS"));
  EXPECT_TRUE(ContainsIgnoringCase("", ""));
  EXPECT_FALSE(ContainsIgnoringCase("pay", "pays"));
}

}  // namespace
}  // namespace fleetprof

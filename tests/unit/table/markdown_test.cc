#include <gtest/gtest.h>

#include "table/document.h"

namespace fleetprof {
namespace {

std::string MarkdownOfSentence(std::string text) {
  return ToMarkdown({{.sentences = {std::move(text)}}});
}

TEST(Markdown, ASentenceStartsNoListOrRule) {
  EXPECT_EQ(MarkdownOfSentence("- a"), "\\- a\n");
  EXPECT_EQ(MarkdownOfSentence("---"), "\\---\n");
  EXPECT_EQ(MarkdownOfSentence("    12) a"), "12\\) a\n");
  EXPECT_EQ(MarkdownOfSentence("1.5 ms"), "1.5 ms\n");
  EXPECT_EQ(MarkdownOfSentence("--all lists them"), "--all lists them\n");
}

TEST(Markdown, PunctuationStaysOutsideCode) {
  EXPECT_EQ(MarkdownOfSentence("In (a_b), f(x_y): ``"), "In (`a_b`), `f(x_y)`: ` `` `\n");
}

TEST(Markdown, ALongTextLosesItsMiddle) {
  const std::string end(498, 'a');
  EXPECT_EQ(MarkdownOfSentence(std::string(5000, 'a')), end + "..." + end + "\n");
}

TEST(Markdown, LargeBlocksShareTheRoomThatSmallOnesLeave) {
  const Table table{.columns = {{"n", Unit::kText}}, .rows = Rows(1000, {std::string(95, 'a')})};
  const std::string text =
      ToMarkdown({{.headline = "Top"}, {.table = table}, {.table = table}, {.sentences = {"End."}}},
                 {.bytes = 10'000});
  EXPECT_LE(text.size(), 10'000);
  // A row takes 100 bytes, and the second table also gets what the first could not use.
  EXPECT_NE(text.find("Left out to suit a comment: the last 952 of 1,000 rows."), text.npos);
  EXPECT_NE(text.find("Left out to suit a comment: the last 951 of 1,000 rows."), text.npos);
  EXPECT_TRUE(text.starts_with("#### Top\n") && text.ends_with("\n\nEnd.\n"));
}

}  // namespace
}  // namespace fleetprof

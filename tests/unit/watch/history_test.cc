#include "watch/history.h"

#include <gmock/gmock.h>

#include "support/temp_dir.h"

namespace fleetprof::watch {
namespace {

class HistoryTest : public testing::Test {
 protected:
  static Json Line(int window) {
    return {{"window", window},
            {"unix_ms", window * 60'000},
            {"step_ms", window == 77 ? 900 : 100},
            {"alert", window == 200 ? Json{{"kind", "hang"}} : Json()},
            {"note", std::string(400, 'x')}};
  }

  std::vector<int> Numbers(std::optional<double> hours, size_t most = SIZE_MAX) const {
    std::vector<int> numbers;
    for (const Json& line : ReadWindows(ListWatches(logs_).value().at(0), hours, most).lines)
      numbers.push_back(line.at("window"));
    return numbers;
  }

  History Filled(int windows) const {
    History history = History::Open(folder_).value();
    for (int i = 1; i <= windows; ++i) EXPECT_TRUE(history.Append(Line(i), {{"last", i}}).ok());
    return history;
  }

  fleetprof::test::TempDir temp_;
  const Location logs_ = temp_.location();
  const Location folder_ = WatchesIn(logs_).Child("job");
};

TEST_F(HistoryTest, TheNextRunCarriesOnAndTheLastOneStops) {
  History first = Filled(300);
  History second = History::Open(folder_).value();
  EXPECT_EQ(second.state().at("last"), 300);
  EXPECT_TRUE(absl::IsAborted(first.Append(Line(999), {})));
  EXPECT_TRUE(second.Append(Line(301), {}).ok());
  std::vector<int> all(301);
  std::iota(all.begin(), all.end(), 1);
  EXPECT_EQ(Numbers({}), all);
}

TEST_F(HistoryTest, ThinningKeepsTheSlowestTheAlertsAndTheNewest) {
  Filled(300);
  EXPECT_THAT(Numbers({}, 3), testing::ElementsAre(77, 101, 200, 201, 300));
  EXPECT_THAT(Numbers(0.05), testing::ElementsAre(297, 298, 299, 300));
}

TEST_F(HistoryTest, TrimmingDropsTheOldest) {
  History history = Filled(300);
  EXPECT_TRUE(history.Trim(100'000).ok());
  EXPECT_LE(history.bytes(), 100'000);
  EXPECT_GT(Numbers({}).front(), 100);
  EXPECT_EQ(Numbers({}).back(), 300);
}

TEST_F(HistoryTest, ALaterVersionIsLeftAlone) {
  const Location file = folder_.Child("history-00000001.jsonl");
  ASSERT_TRUE(WriteLines(file, {{"format", "fleetprof-watch"}, {"version", 2}}).ok());
  EXPECT_THAT(MessageOf(History::Open(folder_).status()), testing::HasSubstr("version 2"));
  EXPECT_EQ(ReadWindows(ListWatches(logs_).value().at(0), {}, 10).problems.size(), 1);
}

}  // namespace
}  // namespace fleetprof::watch

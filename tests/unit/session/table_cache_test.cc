#include "session/table_cache.h"

#include <thread>

#include "support/fill_table.h"
#include "support/status_matchers.h"

namespace fleetprof {
namespace {

using namespace test;

class TableCacheTest : public testing::Test {
 protected:
  TableCacheTest() { Write("a", 3); }

  void Write(const std::string& host, int64_t count) {
    XSpaceBuilder space;
    for (int64_t step = 0; step < count; ++step) {
      space.Thread("python").Add("train", step * kMs, kMs, {{"step_num", step}});
    }
    dir.Write(host + ".xplane.pb", space.Bytes());
  }

  ListedSession Found() const { return FindSessions(dir.location()).value().sessions.at(0); }

  TempDir dir;
  const TableDefinition steps = FindTable("steps").value();
  TableCache cache{1 << 30};
};

TEST_F(TableCacheTest, KeepsATableUntilItsFilesChange) {
  const auto whole = cache.Open(Found(), steps).value();
  EXPECT_EQ(cache.Open(Found(), steps, {.steps = StepRange{1, 1}}).value()->table.rows.size(), 1);
  EXPECT_EQ(cache.Open(Found(), steps).value(), whole);
  EXPECT_EQ(cache.OrderOf(*whole, {.sort = "-step"}).value()->rows.front(), 2);

  Write("a", 5);
  const auto longer = cache.Open(Found(), steps).value();
  EXPECT_EQ(longer->table.rows.size(), 5);
  EXPECT_EQ(cache.OrderOf(*longer, {.sort = "-step"}).value()->rows.front(), 4);
}

TEST_F(TableCacheTest, SharesOneFillingBetweenThreads) {
  const ListedSession session = Found();
  std::vector<TableCache::TablePointer> got(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(got.size());
    for (auto& each : got) threads.emplace_back([&] { each = cache.Open(session, steps).value(); });
  }
  EXPECT_THAT(got, testing::Each(got.front()));
}

TEST_F(TableCacheTest, DropsWhatExceedsTheBudget) {
  TableCache small(1);
  const auto first = small.Open(Found(), steps).value();
  EXPECT_EQ(small.Open(Found(), steps).value(), first);
  ASSERT_TRUE(small.Open(Found(), FindTable("hosts").value()).ok());
  EXPECT_NE(small.Open(Found(), steps).value(), first);
}

TEST_F(TableCacheTest, KeepsTheTablesThatItCounted) {
  const ListedSession session = Found();
  EXPECT_EQ(cache.OpenList(session).value()->table.rows.size(), AllTables().size());
  dir.Write("a.xplane.pb", "no longer a profile");
  EXPECT_EQ(cache.Open(session, steps).value()->table.rows.size(), 3);
}

TEST_F(TableCacheTest, TriesAnUnreadableFileAgainOnlyOnOpening) {
  dir.Write("b.xplane.pb", "not a profile");
  const auto first = cache.Open(Found(), steps).value();
  EXPECT_EQ(cache.Get(Found(), steps).value(), first);
  EXPECT_NE(cache.Open(Found(), steps).value(), first);
  EXPECT_TRUE(absl::IsNotFound(cache.Open(Found(), steps, {.hosts = {"c"}}).status()));
}

}  // namespace
}  // namespace fleetprof

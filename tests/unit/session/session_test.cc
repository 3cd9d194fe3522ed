#include "session/session.h"

#include <filesystem>
#include <thread>

#include "base/user_folders.h"
#include "session/catalog.h"
#include "session/diff.h"
#include "support/fill_table.h"
#include "support/status_matchers.h"
#include "timeline/index.h"

namespace fleetprof {
namespace {

using namespace test;

std::string ProfileOfSteps(int64_t count) {
  XSpaceBuilder space;
  for (int64_t step = 0; step < count; ++step) {
    space.Thread("python").Add("train", step * kMs, kMs, {{"step_num", step}});
  }
  return space.Bytes();
}

class SessionTest : public testing::Test {
 protected:
  SessionTest() { dir.Write("a.xplane.pb", ProfileOfSteps(3)); }

  ListedSession Found() const { return FindSessions(dir.location()).value().sessions.at(0); }
  Session InViewer() { return catalog.Open(std::make_shared<const ListedSession>(Found())); }

  TempDir dir;
  Catalog catalog{dir.location(), 1 << 30, Merging::kOff};
};

TEST_F(SessionTest, BytesInMemoryGiveTheAnswersOfTheirFiles) {
  dir.Write("w10.xplane.pb", ProfileOfSteps(4));
  dir.Write("w2.xplane.pb", ProfileOfSteps(5));
  const Session files(Found());
  const Session bytes = Session::FromBytes(
      {{"a", ProfileOfSteps(3)}, {"w10", ProfileOfSteps(4)}, {"w2", ProfileOfSteps(5)}});
  EXPECT_EQ(bytes.job().summaries.at(1).name, "w2");
  EXPECT_EQ(bytes.report()->finding, files.report()->finding);
  EXPECT_EQ(bytes.table("steps").value()->table.rows.size(), 12);
  for (const char* name : {"steps", "clocks"}) {
    EXPECT_EQ(ToCsv(bytes.table(name).value()->table), ToCsv(files.table(name).value()->table));
  }
  EXPECT_EQ(bytes.timeline()->duration_ns, files.timeline()->duration_ns);
  EXPECT_EQ(bytes.events()->hosts.at(2)->trace().EventCount(), 4);
  EXPECT_EQ(bytes.diff_side()->side.lengths, files.diff_side()->side.lengths);
}

TEST_F(SessionTest, BytesInMemoryLeaveNothingInTheDiskCache) {
  const auto cached = [] {
    std::error_code absent;
    return std::distance(std::filesystem::recursive_directory_iterator(CacheFolder(), absent), {});
  };
  ASSERT_EQ(Session(Found()).job().summaries.size(), 1);  // It makes the cache's folders.
  const auto before = cached();
  const Session session = Session::FromBytes({{"a", ProfileOfSteps(7)}});
  EXPECT_EQ(session.report()->summary.step_count, 7);
  EXPECT_TRUE(session.list_of_tables().ok());
  session.timeline()->index->DerivedOf(0);
  EXPECT_EQ(cached(), before);
}

TEST_F(SessionTest, BadBytesHideNoOtherHost) {
  const Session session = Session::FromBytes({{"bad", "no profile"}, {"good", ProfileOfSteps(2)}});
  const auto steps = session.table("steps").value();
  EXPECT_EQ(steps->table.rows.size(), 2);
  ASSERT_EQ(steps->problems.size(), 1);
  EXPECT_EQ(steps->problems[0].file, "bad");
  EXPECT_TRUE(absl::IsNotFound(session.table("no_such_table").status()));
  EXPECT_FALSE(Session::FromBytes({}).table("steps", {.hosts = {"a"}}).ok());
}

TEST_F(SessionTest, KeepsATableUntilItsFilesChange) {
  const auto whole = InViewer().table("steps").value();
  EXPECT_EQ(InViewer().table("steps", {.steps = StepRange{1, 1}}).value()->table.rows.size(), 1);
  EXPECT_EQ(InViewer().table("steps").value(), whole);
  EXPECT_EQ(InViewer().order(*whole, {.sort = "-step"}).value()->rows.front(), 2);

  dir.Write("a.xplane.pb", ProfileOfSteps(5));
  const auto longer = InViewer().table("steps").value();
  EXPECT_EQ(longer->table.rows.size(), 5);
  EXPECT_EQ(InViewer().order(*longer, {.sort = "-step"}).value()->rows.front(), 4);
}

TEST_F(SessionTest, SharesOneFillingBetweenThreads) {
  const Session session(Found());
  std::vector<std::shared_ptr<const KeptTable>> got(4);
  {
    std::vector<std::jthread> threads;
    threads.reserve(got.size());
    for (auto& each : got) threads.emplace_back([&] { each = session.table("steps").value(); });
  }
  EXPECT_THAT(got, testing::Each(got.front()));
}

TEST_F(SessionTest, WithNoBudgetKeepsTheLatestAnswerOfEachKind) {
  const Session session(Found());
  const auto timeline = session.timeline();
  const auto first = session.table("steps").value();
  EXPECT_EQ(session.table("steps").value(), first);
  ASSERT_TRUE(session.table("hosts").ok());
  EXPECT_NE(session.table("steps").value(), first);
  EXPECT_EQ(session.timeline(), timeline);
}

TEST_F(SessionTest, AViewersQueriesShareItsTimeline) {
  const auto timeline = InViewer().timeline();
  EXPECT_EQ(InViewer().events(), timeline);
  InViewer().ForgetTimeline();
  EXPECT_NE(InViewer().timeline(), timeline);
}

TEST_F(SessionTest, KeepsTheTablesThatItCounted) {
  const Session session = InViewer();
  EXPECT_EQ(session.list_of_tables().value()->table.rows.size(), AllTables().size());
  dir.Write("a.xplane.pb", "no longer a profile");
  EXPECT_EQ(session.table("steps").value()->table.rows.size(), 3);
}

TEST_F(SessionTest, TriesAnUnreadableFileAgainUnlessAskedAsLastRead) {
  dir.Write("b.xplane.pb", "not a profile");
  const Session session = InViewer();
  const auto table = session.table("steps").value();
  const auto report = session.report();
  EXPECT_EQ(session.AsLastRead().table("steps").value(), table);
  EXPECT_EQ(session.AsLastRead().report(), report);
  EXPECT_NE(session.table("steps").value(), table);
  EXPECT_NE(session.report(), report);
  EXPECT_TRUE(absl::IsNotFound(session.table("steps", {.hosts = {"c"}}).status()));
}

}  // namespace
}  // namespace fleetprof

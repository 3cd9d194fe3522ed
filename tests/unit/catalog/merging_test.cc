#include "catalog/merging.h"

#include "support/found_sessions.h"
#include "support/status_matchers.h"
#include "support/temp_dir.h"
#include "support/xspace_builder.h"

namespace fleetprof {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

std::string ProfileOfWindow(int64_t start_ms, int64_t stop_ms) {
  test::XSpaceBuilder space;
  space.Thread("main").Add("work", 0, test::kMs);
  space.Plane("Task Environment").stats = {
      {"profile_start_time", test::kSomeUnixNs + start_ms * 1'000'000},
      {"profile_stop_time", test::kSomeUnixNs + stop_ms * 1'000'000}};
  return space.Bytes();
}

class MergingTest : public testing::Test {
 protected:
  void Put(const std::string& folder_and_host, std::string_view bytes) {
    dir.Write("plugins/profile/" + folder_and_host + ".xplane.pb", bytes);
  }

  std::vector<std::string> Found() { return test::SessionsUnder(dir.location()); }

  test::TempDir dir;
};

TEST_F(MergingTest, AChainOfOverlapsIsOneSession) {
  Put("s3/a", ProfileOfWindow(0, 2000));
  Put("s2/b", ProfileOfWindow(1500, 3500));
  Put("s10/c", ProfileOfWindow(3000, 5000));
  EXPECT_THAT(Found(), ElementsAre("s2: a b c"));
}

TEST_F(MergingTest, ClocksMayDifferALittle) {
  Put("s1/a", ProfileOfWindow(0, 50));
  Put("s2/b", ProfileOfWindow(140, 190));
  Put("s3/c", ProfileOfWindow(300, 350));
  EXPECT_THAT(Found(), UnorderedElementsAre("s1: a b", "s3: c"));
}

TEST_F(MergingTest, AFolderJoinsTheCaptureThatItOverlapsBest) {
  Put("s1/b", ProfileOfWindow(2000, 12'000));
  Put("s2/a", ProfileOfWindow(10'100, 20'000));
  Put("s3/b", ProfileOfWindow(12'100, 22'000));
  EXPECT_THAT(Found(), UnorderedElementsAre("s1: b", "s2: a b"));
}

TEST_F(MergingTest, FoldersThatShareAHostStayApart) {
  Put("s1/a", ProfileOfWindow(0, 1000));
  Put("s1/b", ProfileOfWindow(0, 1000));
  Put("s2/b", ProfileOfWindow(0, 1000));
  EXPECT_THAT(Found(), UnorderedElementsAre("s1: a b", "s2: b"));
}

TEST_F(MergingTest, OneGoodFileSpeaksForItsFolderAndNoneLeavesItAlone) {
  const std::string whole = ProfileOfWindow(0, 1000);
  Put("s1/a", "");
  Put("s1/b", whole.substr(0, whole.size() - 1));
  Put("s1/c", whole);
  Put("s2/d", whole);
  Put("s3/e", "not a profile");
  test::XSpaceBuilder never_stopped;
  never_stopped.SetStartTime(test::kSomeUnixNs);
  Put("s4/f", never_stopped.Bytes());
  EXPECT_THAT(Found(), UnorderedElementsAre("s1: a b c d", "s3: e", "s4: f"));
}

TEST_F(MergingTest, OutsidePluginsProfileOnlyFoldersNamedByTimeMerge) {
  dir.Write("small/a.xplane.pb", ProfileOfWindow(0, 1000));
  dir.Write("large/b.xplane.pb", ProfileOfWindow(0, 1000));
  dir.Write("2026_12_25_10_00_00/c.xplane.pb", ProfileOfWindow(0, 1000));
  dir.Write("2026_12_25_10_00_01/d.xplane.pb", ProfileOfWindow(0, 1000));
  EXPECT_THAT(Found(), UnorderedElementsAre("small: a", "large: b", "2026_12_25_10_00_00: c d"));
}

TEST_F(MergingTest, AWindowIsReadOnceForEachVersionOfItsFile) {
  Put("s1/a", ProfileOfWindow(0, 1000));
  Put("s2/b", ProfileOfWindow(0, 1000));
  FolderMerger merger;
  const auto folders = [&] { return FindSessions(dir.location(), Merging::kOff).value(); };
  EXPECT_TRUE(merger.ReadWindows(folders()));
  EXPECT_FALSE(merger.ReadWindows(folders()));
  EXPECT_EQ(merger.Merge(dir.location(), folders()).sessions.size(), 1);

  Put("s2/b", ProfileOfWindow(5000, 6000) + ProfileOfWindow(5000, 6000));
  EXPECT_TRUE(merger.ReadWindows(folders()));
  EXPECT_EQ(merger.Merge(dir.location(), folders()).sessions.size(), 2);
}

TEST_F(MergingTest, AWindowThatCannotBeReadGivesAWarning) {
  Put("s1/a", ProfileOfWindow(0, 1000));
  Put("s2/b", ProfileOfWindow(0, 1000));
  const Listing folders = FindSessions(dir.location(), Merging::kOff).value();
  const Location gone = folders.sessions.at(0).files.at(0).file.location;
  EXPECT_OK(StoreFor(gone).Remove(gone));
  FolderMerger merger;
  merger.ReadWindows(folders);
  const Listing merged = merger.Merge(dir.location(), folders);
  EXPECT_EQ(merged.sessions.size(), 2);
  EXPECT_THAT(merged.problems.at(0).message, testing::StartsWith("not merged"));
}

}  // namespace
}  // namespace fleetprof

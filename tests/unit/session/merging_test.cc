#include <fmt/core.h>

#include "store/schemes/store_for.h"
#include "support/found_sessions.h"
#include "support/status_matchers.h"
#include "support/temp_dir.h"
#include "support/timed_profile.h"

namespace fleetprof {
namespace {

using test::ProfileOfWindow;
using testing::ElementsAre;
using testing::SizeIs;
using testing::UnorderedElementsAre;

// The folder that a framework names at that second.
std::string At(int second) { return fmt::format("2026_12_25_10_00_{:02}", second); }

class MergingTest : public testing::Test {
 protected:
  void Put(std::string_view folder, std::string_view host, std::string_view bytes) {
    PutUnder("", folder, host, bytes);
  }

  Location PutUnder(std::string_view run, std::string_view folder, std::string_view host,
                    std::string_view bytes) {
    return dir.Write(fmt::format("{}{}plugins/profile/{}/{}.xplane.pb", run, run.empty() ? "" : "/",
                                 folder, host),
                     bytes);
  }

  std::vector<std::string> Found(std::string_view under = {}) {
    return test::SessionsUnder(under.empty() ? dir.location() : dir.location().Child(under));
  }

  FoundFolders Folders() {
    ListPage all;
    EXPECT_OK(SearchProfiles(dir.location(), [&](ListPage page) {
      all.files.insert(all.files.end(), page.files.begin(), page.files.end());
      return true;
    }));
    return Arrange(dir.location(), std::move(all));
  }

  test::TempDir dir;
};

TEST_F(MergingTest, AChainOfOverlapsIsOneSession) {
  Put(At(3), "a", ProfileOfWindow(0, 2000));
  Put(At(2), "b", ProfileOfWindow(1500, 3500));
  Put(At(10), "c", ProfileOfWindow(3000, 5000));
  EXPECT_THAT(Found(), ElementsAre(At(2) + ": a b c"));
}

TEST_F(MergingTest, ClocksMayDifferALittle) {
  Put(At(1), "a", ProfileOfWindow(0, 50));
  Put(At(2), "b", ProfileOfWindow(140, 190));
  Put(At(3), "c", ProfileOfWindow(300, 350));
  EXPECT_THAT(Found(), UnorderedElementsAre(At(1) + ": a b", At(3) + ": c"));
}

TEST_F(MergingTest, AFolderJoinsTheCaptureThatItOverlapsBest) {
  Put(At(1), "b", ProfileOfWindow(2000, 12'000));
  Put(At(2), "a", ProfileOfWindow(10'100, 20'000));
  Put(At(3), "b", ProfileOfWindow(12'100, 22'000));
  EXPECT_THAT(Found(), UnorderedElementsAre(At(1) + ": b", At(2) + ": a b"));
}

TEST_F(MergingTest, FoldersThatShareAHostStayApart) {
  Put(At(1), "a", ProfileOfWindow(0, 1000));
  Put(At(1), "b", ProfileOfWindow(0, 1000));
  Put(At(2), "b", ProfileOfWindow(0, 1000));
  EXPECT_THAT(Found(), UnorderedElementsAre(At(1) + ": a b", At(2) + ": b"));
}

TEST_F(MergingTest, OneGoodFileSpeaksForItsFolderAndNoneLeavesItAlone) {
  const std::string whole = ProfileOfWindow(0, 1000);
  Put(At(1), "a", "");
  Put(At(1), "b", whole.substr(0, whole.size() - 1));
  Put(At(1), "c", whole);
  Put(At(2), "d", whole);
  Put(At(3), "e", "not a profile");
  test::XSpaceBuilder never_stopped;
  never_stopped.SetStartTime(test::kSomeUnixNs);
  Put(At(4), "f", never_stopped.Bytes());
  EXPECT_THAT(Found(), UnorderedElementsAre(At(1) + ": a b c d", At(3) + ": e", At(4) + ": f"));
}

TEST_F(MergingTest, OutsidePluginsProfileFoldersNamedByAClockMergeToo) {
  dir.Write("small/a.xplane.pb", ProfileOfWindow(0, 1000));
  dir.Write("large/b.xplane.pb", ProfileOfWindow(0, 1000));
  dir.Write(At(0) + "/c.xplane.pb", ProfileOfWindow(0, 1000));
  dir.Write(At(1) + "/d.xplane.pb", ProfileOfWindow(0, 1000));
  EXPECT_THAT(Found(), UnorderedElementsAre("small: a", "large: b", At(0) + ": c d"));
}

TEST_F(MergingTest, SessionsThatPeopleOrCapturesNamedNeverMerge) {
  Put("alice", "a", ProfileOfWindow(0, 1000));
  Put("bob", "b", ProfileOfWindow(0, 1000));
  Put("worker0", "c", ProfileOfWindow(0, 1000));
  Put("worker1", "d", ProfileOfWindow(0, 1000));
  Put("session_" + At(0), "e", ProfileOfWindow(0, 1000));
  Put("session_" + At(1), "f", ProfileOfWindow(0, 1000));
  Put(At(0), "g", ProfileOfWindow(0, 1000));
  EXPECT_THAT(Found(), SizeIs(7));
  EXPECT_THAT(Found("plugins/profile/alice"), ElementsAre("alice: a"));
  EXPECT_THAT(Found("plugins/profile/" + At(0)), ElementsAre(At(0) + ": g"));
}

TEST_F(MergingTest, TheFoldersOfAJobsRanksAreOneSession) {
  using Pair = std::pair<std::string_view, std::string_view>;
  for (const auto& [first, second] :
       {Pair("r0", "r1"), Pair("rank_00", "rank_01"), Pair("0", "1"), Pair("node-1", "node-2"),
        Pair("llama-worker-0", "llama-worker-1"), Pair("process_index=0", "process_index=1"),
        Pair("slice0/host0", "slice1/host0"), Pair("rank0/traces", "rank1/traces")}) {
    const std::string job = fmt::format("job of {:x}", std::hash<std::string_view>()(first));
    PutUnder(fmt::format("{}/{}", job, first), At(0), "a", ProfileOfWindow(0, 1000));
    PutUnder(fmt::format("{}/{}", job, second), At(1), "b", ProfileOfWindow(300, 1300));
    EXPECT_THAT(Found(job), ElementsAre(fmt::format("{}/{}: a b", first, At(0))));
  }
  EXPECT_THAT(Found(), SizeIs(8));
}

TEST_F(MergingTest, RanksOfOneMachineAreNamedByTheirFoldersAndEachCaptureIsItsOwnSession) {
  for (const int second : {0, 30}) {
    for (const char* rank : {"r0", "r1", "r10"}) {
      PutUnder(rank, At(second), "box", ProfileOfWindow(1000 * second, 1000 * second + 900));
    }
  }
  EXPECT_THAT(Found(), ElementsAre("r0/" + At(30) + ": r0/box r1/box r10/box",
                                   "r0/" + At(0) + ": r0/box r1/box r10/box"));
  EXPECT_THAT(Found("r1"), ElementsAre(At(30) + ": box", At(0) + ": box"));
}

TEST_F(MergingTest, RanksMayShareANameThatTheUserGave) {
  for (const char* rank : {"rank0", "rank1"}) {
    PutUnder(rank, "warm", "box", ProfileOfWindow(0, 1000));
    PutUnder(rank, "other", "box", ProfileOfWindow(0, 1000));
  }
  EXPECT_THAT(Found(), UnorderedElementsAre("rank0/warm: rank0/box rank1/box",
                                            "rank0/other: rank0/box rank1/box"));
}

TEST_F(MergingTest, FoldersNamedForTheirHostsAreOneSession) {
  PutUnder("ada", At(0), "ada.example.com", ProfileOfWindow(0, 1000));
  PutUnder("grace", At(0), "grace.example.com", ProfileOfWindow(0, 1000));
  EXPECT_THAT(Found(), ElementsAre("ada/" + At(0) + ": ada.example.com grace.example.com"));
}

TEST_F(MergingTest, JobsThatRunSideBySideStayApart) {
  const std::vector<std::string_view> runs = {
      "run0", "run1", "seed_0", "seed_1", "lr0", "lr1", "lora_rank8", "lora_rank16",
      "4711", "4712", "exp-a",  "exp-b",  "v0",  "v1",  "x/rank0",    "y/rank1"};
  for (size_t i = 0; i < runs.size(); ++i) {
    PutUnder(runs[i], At(0), fmt::format("machine{}", i), ProfileOfWindow(0, 1000));
  }
  EXPECT_THAT(Found(), SizeIs(runs.size()));
}

TEST_F(MergingTest, RanksThatWereCapturedAtOtherTimesStayApart) {
  PutUnder("r0", At(0), "box", ProfileOfWindow(0, 1000));
  PutUnder("r1", At(30), "box", ProfileOfWindow(30'000, 31'000));
  EXPECT_THAT(Found(), SizeIs(2));
}

TEST_F(MergingTest, ARankWhoseFileIsCutOffStaysWithItsCapture) {
  const std::string whole = ProfileOfWindow(0, 1000);
  PutUnder("r0", At(0), "box", whole);
  PutUnder("r1", At(0), "box", whole.substr(0, 20));
  dir.Write("r2/plugins/profile/" + At(1) + "/box.xplane.pb.incomplete", "cut");
  const Listing listing = FindSessions(dir.location()).value();
  EXPECT_THAT(Found(), ElementsAre("r0/" + At(0) + ": r0/box r1/box"));
  EXPECT_THAT(listing.unreadable, testing::IsEmpty());
  const ListedSession& session = listing.sessions.at(0);
  ASSERT_THAT(session.problems, SizeIs(1));
  EXPECT_EQ(session.problems[0].file, "r2/" + At(1) + "/box.xplane.pb.incomplete");
  EXPECT_EQ(session.problems[0].severity, Problem::Severity::kError);
}

TEST_F(MergingTest, AWindowIsReadOnceForEachVersionOfItsFile) {
  Put(At(1), "a", ProfileOfWindow(0, 1000));
  Put(At(2), "b", ProfileOfWindow(0, 1000));
  FileFacts facts;
  const auto count_sessions = [&] {
    LearnFacts(Folders(), Merging::kOn, Dating::kAll, facts);
    return MakeListing(Folders(), Merging::kOn, facts).sessions.size();
  };
  EXPECT_EQ(count_sessions(), 1);
  EXPECT_EQ(count_sessions(), 1);
  EXPECT_EQ(facts.reads(), 2);

  Put(At(2), "b", ProfileOfWindow(5000, 6000) + ProfileOfWindow(5000, 6000));
  EXPECT_EQ(count_sessions(), 2);
  EXPECT_EQ(facts.reads(), 3);
}

TEST_F(MergingTest, AWindowThatCannotBeReadGivesAWarning) {
  Put(At(1), "a", ProfileOfWindow(0, 1000));
  const Location gone = PutUnder("", At(2), "b", ProfileOfWindow(0, 1000));
  const FoundFolders folders = Folders();
  EXPECT_OK(StoreFor(gone).Remove(gone));
  FileFacts facts;
  LearnFacts(folders, Merging::kOn, Dating::kAll, facts);
  const Listing merged = MakeListing(folders, Merging::kOn, facts);
  EXPECT_EQ(merged.sessions.size(), 2);
  EXPECT_THAT(merged.problems.at(0).message, testing::StartsWith("not merged"));
}

}  // namespace
}  // namespace fleetprof

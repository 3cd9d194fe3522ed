#include "session/discovery/captures.h"

#include <fmt/format.h>

#include <random>

#include "session/discovery/discovery.h"
#include "support/found_sessions.h"
#include "support/status_matchers.h"
#include "support/temp_dir.h"

namespace fleetprof {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

struct BuiltTrace {
  std::optional<int> rank;
  int world_size = 2;
  int64_t start_ms = 0;
  int64_t length_ms = 1000;
  bool has_header_last = false;

  // It is longer than a head.
  std::string Text() const {
    constexpr int kOps = 500;
    const std::string job =
        rank ? fmt::format(R"("distributedInfo":{{"rank":{},"world_size":{}}},)", *rank, world_size)
             : "";
    std::string text =
        fmt::format(R"({{"schemaVersion":1,{}"traceEvents":[)", has_header_last ? "" : job);
    for (int op = 0; op < kOps; ++op) {
      text += fmt::format(
          R"({}{{"ph":"X","cat":"cpu_op","name":"aten::mm","pid":1,"tid":1,"ts":{},"dur":1}})",
          op == 0 ? "" : ",",
          1'798'200'000'000'000 + start_ms * 1000 + op * length_ms * 1000 / kOps);
    }
    return fmt::format(R"({}],{}"traceName":""}})", text, has_header_last ? job : "");
  }
};

class CapturesTest : public testing::Test {
 protected:
  void Put(std::string_view path, const BuiltTrace& trace) { dir.Write(path, trace.Text()); }
  std::vector<std::string> Found() { return test::SessionsUnder(dir.location()); }

  // How many files a listing looks into, and then reads whole.
  size_t Reads() {
    ListPage all;
    EXPECT_OK(SearchProfiles(dir.location(), [&](const ListPage& page) {
      all.files.insert(all.files.end(), page.files.begin(), page.files.end());
      return true;
    }));
    FileFacts facts;
    LearnFacts(Arrange(dir.location(), all), Merging::kOn, Dating::kAll, facts);
    return facts.reads();
  }

  test::TempDir dir;
};

TEST_F(CapturesTest, HeadsAloneSettleCapturesInARowAndOneThatLacksARank) {
  for (const int start_ms : {0, 1000, 2000}) {
    for (const int rank : {0, 1, 2}) {
      if (start_ms == 1000 && rank == 0) continue;
      Put(fmt::format("s/at{}_{}.json", start_ms, rank), {rank, 3, start_ms + rank});
    }
  }
  EXPECT_THAT(Found(), ElementsAre("s/at2000_0: rank0 rank1 rank2", "s/at1000_1: rank1 rank2",
                                   "s/at0_0: rank0 rank1 rank2"));
  EXPECT_EQ(Reads(), 8);
}

TEST_F(CapturesTest, RanksThatBeganFarApartAreOneCaptureOnlyIfTheyOverlap) {
  Put("long/a.json", {0, 2, 0, 60'000});
  Put("long/b.json", {1, 2, 30'000, 30'000});
  Put("short/a.json", {0, 2, 100'000});
  Put("short/b.json", {1, 2, 130'000});
  EXPECT_THAT(Found(), ElementsAre("short/b: rank1", "short/a: rank0", "long: rank0 rank1"));
}

TEST_F(CapturesTest, TwoJobsAreNeverOne) {
  Put("sizes/a.json", {0, 2});
  Put("sizes/b.json", {1, 4});
  Put("alone/a.json", {});
  Put("alone/b.json", {.start_ms = 1});
  Put("run0/a.json", {0});
  Put("run1/a.json", {1});
  Put("lora/rank8.json", {});
  Put("lora/rank16.json", {.start_ms = 2000});
  EXPECT_EQ(Found().size(), 8);
}

TEST_F(CapturesTest, NamesKeepApartJobsThatRanAtOnce) {
  Put("s/a_rank0.json", {0, 2, 0});
  Put("s/b_rank1.json", {1, 2, 1});
  Put("s/b_rank0.json", {0, 2, 500});
  Put("s/a_rank1.json", {1, 2, 501});
  const Listing listing = FindSessions(dir.location()).value();
  EXPECT_EQ(listing.Find("a_rank0").value(), listing.Find("s/a_rank1").value());
  EXPECT_EQ(listing.Find("b_rank0").value(), listing.Find("b_rank1.json").value());
}

TEST_F(CapturesTest, JobsThatOnlyTimesTellApartComeWithAWarning) {
  Put("s/a.json", {0, 2, 0, 1000});
  Put("s/b.json", {0, 2, 1, 1500});
  Put("s/c.json", {1, 2, 2, 1000});
  Put("s/d.json", {1, 2, 3, 1500});
  const Listing listing = FindSessions(dir.location()).value();
  EXPECT_EQ(listing.Find("a").value(), listing.Find("c").value());
  for (const ListedSession& session : listing.sessions) {
    EXPECT_THAT(session.problems.at(0).message, testing::HasSubstr("another job"));
  }
}

TEST_F(CapturesTest, ARankComesFromTheFileWhereverItStandsAndElseFromTheName) {
  Put("end/rank7.json", {.rank = 0, .has_header_last = true});
  Put("end/x.json", {.rank = 1, .has_header_last = true});
  Put("name/rank-3.json", {});
  Put("name/rank-4.json", {});
  EXPECT_THAT(Found(), UnorderedElementsAre("end: rank0 rank1", "name: rank3 rank4"));
}

TEST_F(CapturesTest, FoldersOfNodesMergeCaptureByCapture) {
  for (const int rank : {0, 1, 2, 3}) {
    Put(fmt::format("node{}/first{}.json", rank / 2, rank), {rank, 4, rank});
    Put(fmt::format("node{}/second{}.json", rank / 2, rank), {rank, 4, 1000 + rank});
  }
  EXPECT_THAT(Found(), ElementsAre("node0/second0: rank0 rank1 rank2 rank3",
                                   "node0/first0: rank0 rank1 rank2 rank3"));
  EXPECT_EQ(FindSessions(dir.location()).value().Find("node1/first2").value()->name,
            "node0/first0");
  EXPECT_EQ(FindSessions(dir.location(), Merging::kOff).value().sessions.size(), 4);
}

TEST_F(CapturesTest, ACopyIsNoSessionButAnEditedOneIs) {
  Put("s/rank0.json", {0, 1});
  Put("s/rank0 (1).json", {0, 1});
  EXPECT_THAT(Found(), ElementsAre("s: rank0"));
  Put("s/rank0 (1).json", {0, 1, 0, 1500});
  EXPECT_EQ(Found().size(), 2);
}

TEST_F(CapturesTest, AnXSpaceKeepsItsFoldersNameBesideTraces) {
  dir.Write("s/h.xplane.pb", "");
  Put("s/rank0.json", {0, 1});
  EXPECT_THAT(Found(), UnorderedElementsAre("s: h", "s/rank0: rank0"));
}

// Each file's name says which capture it is of, in a way that the rules do not look at.
TEST_F(CapturesTest, SeededCapturesWithSkewAndMissingRanksKeepTheirOwnFiles) {
  std::mt19937 random(1);
  constexpr int kCaptures = 12;
  int64_t start_ms = 0;
  for (int capture = 0; capture < kCaptures; ++capture) {
    const int length_ms = 200 + static_cast<int>(random() % 2000);
    for (int rank = 0; rank < 4; ++rank) {
      // Some rank is in every capture, or nothing could tell two short ones from one with skew.
      if (rank != 1 && random() % 4 == 0) continue;
      const int skew_ms = static_cast<int>(random() % (length_ms / 2));
      Put(fmt::format("c{}.{}.json", capture, rank),
          {rank, 4, start_ms + skew_ms, length_ms - skew_ms});
    }
    start_ms += length_ms + static_cast<int>(random() % 300);
  }
  const Listing listing = FindSessions(dir.location()).value();
  ASSERT_EQ(listing.sessions.size(), kCaptures);
  for (int i = 0; i < kCaptures; ++i) {
    for (const HostFile& host : listing.sessions[i].files) {
      EXPECT_THAT(std::string(host.file.location.Name()),
                  testing::StartsWith(fmt::format("c{}.", kCaptures - 1 - i)));
    }
  }
}

}  // namespace
}  // namespace fleetprof

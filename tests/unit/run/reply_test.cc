// From the ranks' traces, through the real reply and client, to the files of a session.
#include "run/reply.h"

#include <gmock/gmock.h>

#include "capture/client/failure.h"
#include "capture/client/wire.h"
#include "capture/rank_outcomes.h"
#include "capture/store_reply.h"
#include "support/status_matchers.h"
#include "support/temp_dir.h"

namespace fleetprof::run {
namespace {

using namespace std::chrono_literals;

RecordedRank Recorded(int number, const std::string& trace, const std::string& process = "h_1") {
  RecordedRank rank{.trace = {.gzip = {std::make_shared<const std::string>(trace)}}};
  rank.report.set_number(number);
  rank.report.set_process(process);
  return rank;
}

class RankReply : public testing::Test {
 protected:
  std::vector<RankOutcome> Store(std::vector<RecordedRank> ranks, const std::string& host = "a",
                                 uint64_t room = kMostTraceBytes) {
    const Clock::time_point start(1s);
    const tracer::ServerCall::Parts parts = EncodeReply(std::move(ranks), start, start, 1s, room);
    SharedBytes message;
    for (const auto& part : parts) message.parts.push_back(*part);
    HostOutcome host_outcome;
    host_outcome.name = host;
    host_outcome.file = logs.location().Child("s").Child(host);
    return storer.KeepRanks(DecodeProfileResponse(message).value().pytorch.value(), host_outcome);
  }

  std::string Stored(const std::string& name) const {
    return test::ReadFile(logs.location().Child("s/" + name + ".pt.trace.json.gz"));
  }

  const test::TempDir logs;
  const test::TempDir rescue;
  ReplyStorer storer{logs.location(), rescue.location()};
};

TEST_F(RankReply, NoNameCollidesOrLeavesTheSession) {
  const auto first = Store({Recorded(0, "zero"), Recorded(-1, "unknown", "../h_7")});
  EXPECT_EQ(StoredBytesOf(first).value(), 11);
  EXPECT_OK(ShortfallOf(first));
  EXPECT_OK(ShortfallOf(Store({Recorded(0, "another job's")}, "b")));
  EXPECT_EQ(Stored("rank0"), "zero");
  EXPECT_EQ(Stored("_.._h_7"), "unknown");
  EXPECT_EQ(Stored("b_rank0"), "another job's");
}

TEST_F(RankReply, ATraceThatDoesNotFitIsNamedAndTheOthersAreStored) {
  const auto ranks = Store({Recorded(0, "12"), Recorded(1, "1234"), Recorded(2, "123")}, "a", 5);
  EXPECT_EQ(StoredBytesOf(ranks).value(), 5);
  EXPECT_EQ(Stored("rank2"), "123");
  EXPECT_THAT(ShortfallOf(ranks),
              test::FailsWith(absl::StatusCode::kDataLoss, "rank1: its trace of 4 B does not fit"));
}

TEST_F(RankReply, TracesThatTheLogDirectoryRefusesAreRescued) {
  logs.Write("s", "a file in the folder's place");
  const absl::Status failure = StoredBytesOf(Store({Recorded(0, "x"), Recorded(1, "y")})).status();
  EXPECT_EQ(FailureOf(failure), HostFailure::kNotStored);
  EXPECT_THAT(MessageOf(failure), testing::HasSubstr("to finish, run: fleetprof collect"));
  EXPECT_EQ(test::ReadFile(rescue.location().Child("s/rank1.pt.trace.json.gz")), "y");
}

TEST(RankReport, OneThatCountsOtherTracesThanItHasIsRefused) {
  const Clock::time_point start(1s);
  const std::string report = *EncodeReply({Recorded(0, "x")}, start, start, 1s).back();
  EXPECT_THAT(DecodeProfileResponse({.parts = {report}}),
              test::FailsWith(absl::StatusCode::kDataLoss, "list of ranks"));
}

}  // namespace
}  // namespace fleetprof::run

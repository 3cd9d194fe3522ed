#include "run/datagram.h"

#include <gmock/gmock.h>

#include "support/status_matchers.h"

namespace fleetprof::run {
namespace {

std::string Message(std::string type, const std::vector<int32_t>& words) {
  const uint64_t size = words.size() * sizeof(int32_t);
  type.resize(32);
  return std::string(reinterpret_cast<const char*>(&size), sizeof size) + type +
         std::string(reinterpret_cast<const char*>(words.data()), size);
}

auto IsRefused(const char* words) {
  return test::FailsWith(absl::StatusCode::kInvalidArgument, words);
}

TEST(Datagram, APollGivesItsProcessesAndWhetherItIsFree) {
  const KinetoMessage poll = ParseDatagram(Message("req", {3, 2, 99, 0, 70, 1})).value();
  EXPECT_EQ(poll.type, KinetoMessage::Type::kPoll);
  EXPECT_TRUE(poll.is_free);
  EXPECT_THAT(poll.pids, testing::ElementsAre(70, 1));
  EXPECT_FALSE(ParseDatagram(Message("req", {1, 1, 0, 0, 70})).value().is_free);
}

TEST(Datagram, WhatFollowsTheTypesEndIsPadding) {
  EXPECT_EQ(ParseDatagram(Message(std::string("ctxt\0junk", 9), {0, 70, 0, 0})).value().type,
            KinetoMessage::Type::kGpuContext);
  EXPECT_THAT(ParseDatagram(Message("request", {2, 1, 0, 0, 70})), IsRefused("type"));
  EXPECT_THAT(ParseDatagram(Message(std::string(32, 'r'), {})), IsRefused("type"));
}

TEST(Datagram, OneThatIsCutOrTooLongIsRefused) {
  const std::string whole = Message("req", {2, 1, 0, 0, 70});
  for (size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THAT(ParseDatagram(whole.substr(0, size)), IsRefused("size"));
  }
  EXPECT_THAT(ParseDatagram(whole + "x"), IsRefused("size"));
}

TEST(Datagram, APollMustHoldTheIdsThatItCounts) {
  for (const int32_t count : {INT32_MIN, -1, 0, 2, (1 << 30) + 1}) {
    EXPECT_THAT(ParseDatagram(Message("req", {2, count, 0, 0, 70})), IsRefused("process ids"));
  }
  EXPECT_THAT(ParseDatagram(Message("req", {2, 0, 0, 0})), IsRefused("process ids"));
  EXPECT_THAT(ParseDatagram(Message("req", {2})), IsRefused("process ids"));
}

TEST(Datagram, RepliesAreFramedAlike) {
  EXPECT_EQ(PollReply(""), Message("req", {}));
  EXPECT_EQ(PollReply("AAAA"), Message("req", {0x41414141}));
  EXPECT_EQ(GpuContextReply(), Message("ctxt", {1}));
}

}  // namespace
}  // namespace fleetprof::run

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>

#include "watch/memory_json.h"
#include "watch/paper_job.h"

namespace fleetprof::watch {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class JudgeTest : public testing::Test {
 protected:
  JudgeTest() { job_.Run(10, 100); }

  Reading Held(double step_ms, const std::string& host) {
    Reading reading = job_.Steady(step_ms);
    reading.stragglers = {host};
    return reading;
  }

  test::PaperJob job_;
};

TEST_F(JudgeTest, ADayOfNoiseRaisesNothing) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c, cert-msc51-cpp)
  std::normal_distribution<double> noise(100, 3);
  for (int window = 0; window < 1440; ++window) job_.Take(job_.Steady(noise(random)));
  EXPECT_THAT(job_.alerts, IsEmpty());
}

TEST_F(JudgeTest, OneSlowWindowWithNoStragglerIsDismissed) {
  EXPECT_EQ(job_.Take(job_.Steady(200)).state, State::kSuspect);
  EXPECT_EQ(job_.Take(job_.Steady(100)).state, State::kHealthy);
  EXPECT_THAT(job_.alerts, IsEmpty());
}

TEST_F(JudgeTest, AMildStragglerIsConfirmedByAWindowThatOpensAtOnce) {
  const Reading first = Held(115, "b");
  EXPECT_FALSE(job_.Take(first).onset);
  EXPECT_LT(job_.next.start_unix_ms, first.end_unix_ms() + 100);
  EXPECT_TRUE(job_.Take(Held(115, "b")).onset);
}

TEST_F(JudgeTest, AMildSlowdownMustLast) {
  job_.Run(2, 112);
  EXPECT_THAT(job_.alerts, IsEmpty());
  job_.Run(1, 112);
  EXPECT_THAT(job_.alerts, ElementsAre(Trouble::kSlow));
}

TEST_F(JudgeTest, ASlowdownThatCreepsIsNotLearnt) {
  for (int window = 0; window < 600; ++window) job_.Take(job_.Steady(100 + window * 0.05));
  EXPECT_THAT(job_.alerts, ElementsAre(Trouble::kSlow));
}

TEST_F(JudgeTest, AJobThatBecameFasterIsHeldToThat) {
  job_.Run(60, 70);
  job_.Run(3, 100);
  EXPECT_THAT(job_.alerts, ElementsAre(Trouble::kSlow));
}

TEST_F(JudgeTest, OneGoodWindowEndsNoTroubleAndAnotherHostIsAnotherAlert) {
  for (int i = 0; i < 5; ++i) job_.Take(Held(200, "a"));
  job_.Run(1, 100);
  job_.Take(Held(200, "a"));
  EXPECT_EQ(job_.alerts.size(), 1);
  for (int i = 0; i < 5; ++i) job_.Take(Held(200, "b"));
  job_.Run(5, 100);
  EXPECT_THAT(job_.alerts, ElementsAre(Trouble::kSlow, Trouble::kSlow));
  EXPECT_EQ(job_.recoveries, 1);
}

TEST_F(JudgeTest, CheckpointsEveryHalfHourBecomeOneTrouble) {
  for (int round = 0; round < 20; ++round) {
    job_.lost_ms = 20'000;
    job_.Run(30, 100);
  }
  // The first ends before anything shows that it recurs.
  EXPECT_THAT(job_.alerts, ElementsAre(Trouble::kStall, Trouble::kStall));
  job_.Run(70, 100);
  EXPECT_EQ(job_.recoveries, 2);
}

TEST_F(JudgeTest, AnOpenStallHidesNoStragglerAndNoRecompilation) {
  job_.Take(job_.WithLongStep(100, 1500, "checkpoint"));
  job_.Take(job_.WithLongStep(100, 300, "compilation"));
  job_.Take(Held(200, "b"));
  EXPECT_THAT(job_.alerts, ElementsAre(Trouble::kStall, Trouble::kStall, Trouble::kSlow));
}

TEST(JudgeHabitTest, CheckpointsThatWereAlwaysThereAreUsual) {
  test::PaperJob job;
  for (int i = 0; i < 30; ++i) job.Take(job.WithLongStep(100, 1500, "checkpoint"));
  EXPECT_THAT(job.alerts, IsEmpty());
}

TEST(JudgeHabitTest, AWarmUpInTheFirstWindowHidesNoLaterCompilation) {
  test::PaperJob job;
  job.Take(job.WithLongStep(100, 1500, "compilation"));
  job.Run(5, 100);
  EXPECT_TRUE(job.Take(job.WithLongStep(100, 300, "compilation")).onset);
}

TEST_F(JudgeTest, APauseAsLongAsOneThatEndedIsNoSecondHang) {
  const auto pause = [&](double ms) {
    const double ends = job_.next.start_unix_ms + ms;
    while (job_.next.start_unix_ms < ends) job_.Take(job_.Empty());
    job_.lost_ms = ms;
    job_.Run(10, 100);
  };
  pause(90'000);
  EXPECT_THAT(job_.alerts, ElementsAre(Trouble::kHang));
  pause(90'000);
  EXPECT_EQ(std::ranges::count(job_.alerts, Trouble::kHang), 1);
  pause(300'000);
  EXPECT_EQ(std::ranges::count(job_.alerts, Trouble::kHang), 2);
}

TEST_F(JudgeTest, ARestartIsNoStall) {
  job_.Restart();
  EXPECT_THAT(job_.Take(job_.Steady(100)).note, testing::HasSubstr("restarted"));
  job_.Run(3, 100);
  EXPECT_THAT(job_.alerts, IsEmpty());
}

TEST_F(JudgeTest, AJobThatComesBackHasTenMinutesToStart) {
  Reading gone = job_.Empty();
  gone.answered.clear();
  job_.Take(gone);
  for (int i = 0; i < 9; ++i) EXPECT_EQ(job_.Take(job_.Empty()).state, State::kIdle);
  EXPECT_THAT(job_.alerts, IsEmpty());
  for (int i = 0; i < 4; ++i) job_.Take(job_.Empty());
  EXPECT_THAT(job_.alerts, ElementsAre(Trouble::kHang));
}

TEST_F(JudgeTest, WhatAnotherProfilerCostsIsNoStall) {
  Reading taken = job_.Empty();
  taken.gave_way = true;
  EXPECT_EQ(job_.Take(taken).state, State::kBusy);
  job_.lost_ms = 30'000;
  job_.Run(3, 100);
  EXPECT_THAT(job_.alerts, IsEmpty());
}

TEST_F(JudgeTest, EvaluationHasAUsualOfItsOwnAndIsNoStall) {
  for (int i = 0; i < 3; ++i) {
    Reading reading = job_.Steady(300);
    reading.kind = "eval";
    EXPECT_EQ(job_.Take(reading).state, State::kHealthy);
  }
  job_.lost_ms = 50'000;
  job_.Run(3, 100);
  EXPECT_THAT(job_.alerts, IsEmpty());
  EXPECT_EQ(job_.judge.usual()->step_ms(), 100);
}

TEST(JudgeServerTest, AServerMayRest) {
  test::PaperJob job;
  Reading busy = job.Steady(10);
  busy.serves = true;
  job.Take(busy);
  for (int i = 0; i < 5; ++i) EXPECT_EQ(job.Take(job.Empty()).state, State::kIdle);
}

TEST_F(JudgeTest, AHostThatMovesIsNotLostAndOneThatGoesIs) {
  const auto take = [&](std::set<std::string> hosts) {
    Reading reading = job_.Steady(100);
    reading.answered = std::move(hosts);
    return job_.Take(reading);
  };
  take({"a", "c"});
  take({"a", "c"});
  EXPECT_FALSE(take({"a"}).onset);
  EXPECT_THAT(take({"a"}).onset.value_or(Onset()).hosts, ElementsAre("c"));
  take({"a"});
  EXPECT_EQ(take({"a", "d"}).recovered.size(), 1);
  EXPECT_THAT(job_.alerts, ElementsAre(Trouble::kLostHosts));
}

TEST_F(JudgeTest, AFrozenHostIsOneAlert) {
  for (int i = 0; i < 5; ++i) {
    Reading reading = job_.Empty();
    reading.answered = {"a"};
    const Verdict verdict = job_.Take(reading);
    EXPECT_EQ(verdict.onset && verdict.onset->hosts == std::set<std::string>{"b"}, i == 1);
  }
  EXPECT_THAT(job_.alerts, ElementsAre(Trouble::kHang));
}

TEST_F(JudgeTest, TheNextRunNeitherRepeatsAnAlertNorMissesItsRecovery) {
  job_.Take(Held(200, "b"));
  const absl::StatusOr<Memory> memory =
      MemoryFrom(Json::parse(Dump(MemoryJson(job_.judge.memory()))));
  ASSERT_TRUE(memory.ok());
  job_.judge = Judge(*memory);
  for (int i = 0; i < 3; ++i) job_.Take(Held(200, "b"));
  job_.Run(2, 100);
  EXPECT_EQ(job_.alerts.size(), 1);
  EXPECT_EQ(job_.recoveries, 1);
  EXPECT_FALSE(MemoryFrom({{"usual", 3}}).ok());
}

}  // namespace
}  // namespace fleetprof::watch

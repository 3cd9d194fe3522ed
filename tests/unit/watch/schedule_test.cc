#include <gmock/gmock.h>

#include "watch/paper_job.h"

namespace fleetprof::watch {
namespace {

// The share of the time that the job loses, from its second pair of windows on.
double TrueCost(test::PaperJob& job, int windows) {
  job.Run(10, 100);
  const double began = job.next.start_unix_ms;
  job.Run(windows, 100);
  const double each_ms = job.restart_ms + 2000 * (1 - 1 / job.profiled_factor);
  return windows * each_ms / (job.next.start_unix_ms - began);
}

TEST(ScheduleTest, ACheapWindowComesEveryMinute) {
  test::PaperJob job({.max_cost = 0.01});
  job.restart_ms = 120;
  EXPECT_NEAR(TrueCost(job, 20), 0.002, 1e-4);
  EXPECT_FALSE(job.schedule.backs_off());
}

TEST(ScheduleTest, ItBacksOffForWhatItMeasures) {
  for (const auto& [restart_ms, factor] : {std::pair(3000.0, 1.0), {0.0, 2.0}, {1500.0, 1.3}}) {
    test::PaperJob job({.max_cost = 0.01});
    job.restart_ms = restart_ms;
    job.profiled_factor = factor;
    const double cost = TrueCost(job, 100);
    EXPECT_LE(cost, 0.01) << restart_ms;
    EXPECT_GT(cost, 0.007) << restart_ms;
    EXPECT_TRUE(job.schedule.IsCostMeasured());
    EXPECT_NEAR(job.schedule.cost().value_or(0), cost, 0.002);
    EXPECT_THAT(job.alerts, testing::IsEmpty());
  }
}

TEST(ScheduleTest, WithNoBudgetTheIntervalHolds) {
  test::PaperJob job;
  job.restart_ms = 3000;
  EXPECT_NEAR(TrueCost(job, 20), 0.05, 1e-4);
  EXPECT_THAT(job.alerts, testing::IsEmpty());
}

TEST(ScheduleTest, TheSearchForStepsEnds) {
  test::PaperJob job;
  std::vector<double> lengths;
  for (int i = 0; i < 8; ++i) {
    Reading busy = job.Empty();
    busy.events = 10;
    lengths.push_back(busy.duration_ms / 1000);
    job.Take(busy);
  }
  EXPECT_THAT(lengths, testing::ElementsAre(2, 4, 8, 16, 32, 64, 2, 2));
}

}  // namespace
}  // namespace fleetprof::watch

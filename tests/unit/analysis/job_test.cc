// Clocks, waits and stragglers, from simulated jobs whose truth is known.
#include <gmock/gmock.h>

#include <algorithm>
#include <functional>
#include <iterator>
#include <random>

#include "present/headline.h"
#include "session_of.h"
#include "support/summarise.h"
#include "support/xspace_builder.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::HasSubstr;
using testing::IsEmpty;

// Each step: 1 ms of input, 5 ms of compute, and an all-reduce that ends 2 ms after the last
// host's arrival.
struct Job {
  using Extra = std::function<double(int host, int step)>;

  int hosts = 3;
  int steps = 40;
  double noise_ms = 0;
  unsigned seed = 1;
  Extra input_ms = [](int, int) { return 0; };
  Extra compute_ms = [](int, int) { return 0; };
  std::string input_span = "load_batch";  // Empty for none.
  std::map<int, double> clock_ahead_ms;
  std::map<int, int> numbers_ahead;
  std::function<bool(int host, int step)> records = [](int, int) { return true; };
  bool marks_steps = true;
  Extra recorded_late_ms = [](int, int) { return 0; };  // The all-reduce's end.
  std::string collective = "all-reduce.2";

  Summary Run() const { return SessionOf(Hosts("w")); }

  std::vector<HostSummary> Hosts(const std::string& prefix) const {
    std::mt19937 random(seed);
    std::uniform_real_distribution<double> noise(0, noise_ms);
    std::vector<XSpaceBuilder> spaces(hosts);
    int64_t start = 0;
    for (int step = 0; step < steps; ++step) {
      std::vector<int64_t> loaded;
      std::vector<int64_t> arrived;
      for (int h = 0; h < hosts; ++h) {
        loaded.push_back(start + std::llround((1 + input_ms(h, step)) * kMs));
        arrived.push_back(loaded[h] +
                          std::llround((5 + compute_ms(h, step) + noise(random)) * kMs));
      }
      const int64_t end = std::ranges::max(arrived) + 2 * kMs;
      for (int h = 0; h < hosts; ++h) {
        if (!records(h, step)) continue;
        const int64_t number = 100 + step + (numbers_ahead.contains(h) ? numbers_ahead.at(h) : 0);
        LineBuilder& python = spaces[h].Thread("python");
        if (marks_steps) python.Add("train", start, end - start, {{"step_num", number}});
        // It is so far ahead that each launch waits for room.
        if (numbers_ahead.contains(h))
          python.Add("PjitFunction(step)", loaded[h] + kUs, end - loaded[h] - kUs);
        if (!input_span.empty()) python.Add(input_span, start, loaded[h] - start);
        spaces[h].Thread("ops").AddOp("dot.1", loaded[h], arrived[h] - loaded[h]);
        spaces[h]
            .Thread("gloo" + std::to_string(step % 2))
            .AddOp(collective, arrived[h],
                   end - arrived[h] + std::llround(recorded_late_ms(h, step) * kMs));
      }
      start = end;
    }

    std::vector<HostSummary> summaries;
    for (int h = 0; h < hosts; ++h) {
      const double ahead_ms = clock_ahead_ms.contains(h) ? clock_ahead_ms.at(h) : 0;
      spaces[h].SetStartTime(kSomeUnixNs + std::llround(ahead_ms * 1e6));
      summaries.push_back(SummaryOf(prefix + std::to_string(h), spaces[h]));
    }
    return summaries;
  }
};

Job::Extra On(int slow_host, double ms) {
  return [=](int host, int) { return host == slow_host ? ms : 0; };
}

void ExpectOnly(const Summary& summary, const std::string& host, double lost_ms,
                const std::string& cause, double tolerance = 1e-6) {
  ASSERT_EQ(summary.stragglers.size(), 1);
  EXPECT_EQ(summary.stragglers[0].host, host);
  EXPECT_NEAR(summary.stragglers[0].lost_ms, lost_ms, tolerance);
  EXPECT_EQ(summary.stragglers[0].cause.value_or(Cause()).contributor.name, cause);
}

TEST(Job, ACollectiveThatEndsAfterItsStepStillCountsThere) {
  const auto in_odd_steps = [](int, int step) { return 0.3 * (step % 2); };
  const Summary summary = Job{.input_ms = On(1, 20), .recorded_late_ms = in_odd_steps}.Run();
  ASSERT_EQ(summary.stragglers.size(), 1);
  EXPECT_EQ(summary.stragglers[0].late_share, 1);
  EXPECT_NEAR(summary.stragglers[0].lost_ms, 20, 0.01);
}

TEST(Job, NamesTheHostWithSlowInput) {
  const Summary summary = Job{.input_ms = On(1, 4)}.Run();
  ExpectOnly(summary, "w1", 4, "load_batch");
  EXPECT_NEAR(*summary.hosts[0].collective_ms, 6, 1e-6);
  EXPECT_NEAR(*summary.hosts[0].collective_wait_ms, 4, 1e-6);
  EXPECT_NEAR(*summary.hosts[1].collective_wait_ms, 0, 1e-6);
  EXPECT_EQ(Headline(summary, 0),
            "w1 holds the job up by 4.00 ms a step (33% of 12.0 ms): load_batch takes 4.00 ms "
            "longer there.");
}

// With six more hosts, which take 8 ms a step and share no collective with the job's.
Summary BesideAFasterGroup(const Job& job) {
  std::vector<HostSummary> hosts = job.Hosts("w");
  std::ranges::move(Job{.hosts = 6, .collective = "all-reduce.3"}.Hosts("fast"),
                    std::back_inserter(hosts));
  return SessionOf(hosts);
}

TEST(Job, AStragglersShareIsOfItsOwnGroupsStep) {
  const Summary summary = BesideAFasterGroup({.hosts = 2, .input_ms = On(1, 40)});
  EXPECT_NEAR(summary.period_ms.value(), 18, 1e-6);
  ExpectOnly(summary, "w1", 40, "load_batch");
  EXPECT_THAT(Headline(summary, 0), HasSubstr("by 40.0 ms a step (83% of 48.0 ms)"));
  EXPECT_EQ(summary.findings.at(0).kind, "straggler");
  EXPECT_NEAR(summary.findings.at(0).share.value(), 40.0 / 48, 1e-6);
}

TEST(Job, MovingLatenessIsAShareOfItsOwnGroupsStep) {
  const Summary summary =
      BesideAFasterGroup({.input_ms = [](int h, int step) { return step % 3 == h ? 40 : 0; }});
  EXPECT_EQ(summary.findings.at(0).kind, "moving_lateness");
  EXPECT_NEAR(summary.findings.at(0).share.value(), 40.0 / 48, 1e-6);
}

TEST(Job, NamesASlowOpOrAnySpanOrAdmitsToNone) {
  ExpectOnly(Job{.hosts = 2, .compute_ms = On(0, 1)}.Run(), "w0", 1, "dot.1");
  ExpectOnly(Job{.input_ms = On(2, 3), .input_span = "log"}.Run(), "w2", 3, "log");
  ExpectOnly(Job{.input_ms = On(2, 3), .input_span = ""}.Run(), "w2", 3, "");
}

TEST(Job, TwoLateHostsOfThreeAreBothNamedCostliestFirst) {
  const Summary summary =
      Job{.input_ms = [](int h, int) { return h == 0 ? 0 : 3 + h / 4.0; }}.Run();
  ASSERT_EQ(summary.stragglers.size(), 2);
  EXPECT_EQ(summary.stragglers[0].host, "w2");
  EXPECT_NEAR(summary.stragglers[1].lost_ms, 3.25, 1e-6);
}

TEST(Job, EachOfTwoUnequalStragglersHasTheGainThatItAdds) {
  const auto late = [](int h, int) { return h == 3 ? 1.0 : h == 4 ? 4.0 : 0; };
  const Summary summary = Job{.hosts = 5, .input_ms = late}.Run();
  ASSERT_EQ(summary.stragglers.size(), 2);
  // Fixing the worst gains only as far as the next, which by itself would gain nothing.
  EXPECT_THAT(summary.findings.at(0).text, HasSubstr("w4 holds the job up by 3.00 ms a step"));
  const auto next = std::ranges::find(summary.findings, "w3", &Finding::host);
  EXPECT_THAT(next->text, HasSubstr("by 1.00 ms a step (8% of 12.0 ms) once the rest is fixed"));
}

TEST(Job, AHostWhoseFixWouldGainUnderFivePercentIsNoStraggler) {
  EXPECT_THAT(Job{.input_ms = On(1, 0.4)}.Run().stragglers, IsEmpty());
  ExpectOnly(Job{.input_ms = On(1, 0.5)}.Run(), "w1", 0.5, "load_batch");
}

TEST(Job, ANoisyHealthyJobRaisesNoAlarm) {
  for (unsigned seed = 0; seed < 24; ++seed) {
    const Summary summary =
        Job{.hosts = 2 + static_cast<int>(seed % 6), .noise_ms = 3, .seed = seed}.Run();
    EXPECT_THAT(summary.stragglers, IsEmpty()) << seed;
    EXPECT_TRUE(summary.hosts_judged);
    EXPECT_EQ(summary.findings.at(0).kind, "collectives") << seed;
  }
}

TEST(Job, LatenessThatMovesAroundIsNoOneHostsFault) {
  const Summary summary =
      Job{.input_ms = [](int h, int step) { return step % 3 == h ? 6 : 0; }}.Run();
  EXPECT_THAT(summary.stragglers, IsEmpty());
  EXPECT_NEAR(*summary.hosts[0].collective_wait_ms, 4, 0.2);
}

TEST(Job, WrongClocksAreMeasuredAndMisleadNoOne) {
  for (const double noise_ms : {0.0, 0.5}) {
    const Summary summary =
        Job{.noise_ms = noise_ms, .input_ms = On(0, 4), .clock_ahead_ms = {{1, 3000}, {2, -25}}}
            .Run();
    EXPECT_NEAR(*summary.hosts[1].clock.OffsetMs(), 3000, 1e-3);
    EXPECT_NEAR(*summary.hosts[2].clock.OffsetMs(), -25, 1e-3);
    ExpectOnly(summary, "w0", 4, "load_batch", 0.2);
  }
}

TEST(Job, AHostThatLaunchesAheadIsNotTakenForAWrongClock) {
  const Summary summary = Job{.input_ms = On(2, 4), .numbers_ahead = {{0, 5}}}.Run();
  EXPECT_NEAR(*summary.hosts[2].clock.OffsetMs(), 0, 1e-3);
  ExpectOnly(summary, "w2", 4, "load_batch");
}

TEST(Job, WithNoMarkersTheRhythmOfStepsGivesTheClock) {
  const Summary summary =
      Job{.noise_ms = 1, .input_ms = On(1, 4), .clock_ahead_ms = {{1, 50}}, .marks_steps = false}
          .Run();
  EXPECT_TRUE(summary.steps_inferred);
  EXPECT_NEAR(*summary.hosts[1].clock.OffsetMs(), 50, 1e-3);
  ASSERT_EQ(summary.stragglers.size(), 1);
  EXPECT_EQ(summary.stragglers[0].host, "w1");
}

TEST(Job, OnlyStepsThatAllHostsRecordedAreCompared) {
  const auto staggered = [](int h, int step) { return step >= 5 * h && step < 25 + 5 * h; };
  const Summary summary = Job{.input_ms = On(2, 4), .records = staggered}.Run();
  EXPECT_EQ(summary.step_count, 15);
  EXPECT_NEAR(*summary.hosts[0].collective_wait_ms, 4, 1e-6);
  ExpectOnly(summary, "w2", 4, "load_batch");
}

TEST(Job, HostsCapturedOneAfterAnotherAreNotCompared) {
  const auto in_turn = [](int h, int step) { return step / 20 == h && step % 20 < 15; };
  const Summary summary = Job{.hosts = 2, .input_ms = On(1, 4), .records = in_turn}.Run();
  EXPECT_EQ(summary.hosts[0].collective_wait_ms, std::nullopt);
  EXPECT_EQ(summary.hosts[1].clock.offset, std::nullopt);
  EXPECT_FALSE(summary.hosts_judged);
  EXPECT_THAT(Headline(summary, 0), HasSubstr("could not be compared"));
}

TEST(Job, TwoStepsNameOnlyAClearStragglerAndWithACaveat) {
  const Summary summary = Job{.steps = 2, .input_ms = On(1, 4)}.Run();
  ExpectOnly(summary, "w1", 4, "load_batch");
  EXPECT_THAT(Headline(summary, 0), HasSubstr("from only 2 steps"));
  EXPECT_THAT((Job{.steps = 2, .input_ms = On(1, 0.7)}.Run().stragglers), IsEmpty());
}

}  // namespace
}  // namespace fleetprof

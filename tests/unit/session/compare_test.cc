#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "import/xla/names.h"
#include "present/diff_wording.h"
#include "present/pictures.h"
#include "session/diff.h"
#include "session/report.h"
#include "session/session.h"
#include "support/temp_dir.h"
#include "support/xspace_builder.h"

namespace fleetprof {
namespace {

using test::kMs;
using testing::ElementsAre;
using testing::UnorderedElementsAre;

// The share of pairs of series whose means are judged to differ. Each has a spread of 1.
double AlarmRate(size_t length, double correlation, double shift) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): the test must repeat.
  std::normal_distribution<double> normal;
  const auto estimate = [&](double mean) {
    std::vector<double> series;
    for (double state = normal(random); series.size() < length;) {
      series.push_back(mean + state);
      state = correlation * state + std::sqrt(1 - correlation * correlation) * normal(random);
    }
    return MeanOfSeries(series);
  };
  constexpr int kTrials = 1000;
  double alarms = 0;
  for (int i = 0; i < kTrials; ++i) {
    const Estimate a = estimate(100);
    alarms += ChangeBetween(a, estimate(100 + shift)).IsBeyondNoise();
  }
  return alarms / kTrials;
}

TEST(Noise, FalseAlarmsStayRareThoughNeighboursAreCorrelated) {
  for (const size_t length : {3, 8, 30, 200}) EXPECT_LT(AlarmRate(length, 0, 0), 0.06) << length;
  // Taken as independent, these would raise about 25%, 50% and 65%.
  EXPECT_LT(AlarmRate(10, 0.5, 0), 0.08);
  EXPECT_LT(AlarmRate(50, 0.8, 0), 0.08);
  EXPECT_LT(AlarmRate(300, 0.9, 0), 0.08);
}

TEST(Noise, RealChangesAreFound) {
  EXPECT_GT(AlarmRate(8, 0, 3), 0.9);
  EXPECT_GT(AlarmRate(100, 0, 0.7), 0.9);
  EXPECT_GT(AlarmRate(300, 0.9, 2), 0.9);
}

TEST(Noise, ManySmallOpsNeitherRaiseAlarmsNorHideALargeOne) {
  std::vector<std::pair<Estimate, Estimate>> rows(5000, {{0.001, 1e-5, 9}, {0.00105, 1e-5, 9}});
  rows[0] = {{50, 1.0, 9}, {55, 1.0, 9}};
  const std::vector<Change> changes = ChangesBetween(rows);
  EXPECT_EQ(changes[0].Judge(), Verdict::kSlower);
  EXPECT_EQ(changes[1].Judge(), Verdict::kWithinNoise);
  EXPECT_EQ(ChangeBetween(rows[1].first, rows[1].second).Judge(), Verdict::kSlower);
}

TEST(Noise, IsUnknownWithTwoValues) {
  const std::vector<double> few = {1, 1};
  EXPECT_EQ(ChangeBetween(MeanOfSeries(few), kNever).Judge(), Verdict::kUnknown);
}

std::vector<std::string> Matched(const std::vector<OpSignature>& a,
                                 const std::vector<OpSignature>& b) {
  const auto pointers = [](const std::vector<OpSignature>& ops) {
    std::vector<const OpSignature*> all(ops.size());
    std::ranges::transform(ops, all.begin(), [](const OpSignature& op) { return &op; });
    return all;
  };
  std::vector<std::string> pairs;
  for (const OpPair& pair : MatchOps(pointers(a), pointers(b))) {
    pairs.push_back(fmt::format("{} {} {}", pair.a ? a[*pair.a].name : "-", NameOf(pair.match),
                                pair.b ? b[*pair.b].name : "-"));
  }
  return pairs;
}

OpSignature Identity(std::string name, std::string framework_op = "", std::string shape = "",
                     std::string program = "step") {
  return {std::move(program), std::move(name), "fusion", std::move(framework_op), std::move(shape)};
}

TEST(OpMatching, WhatAnOpIsCountsForMoreThanItsName) {
  EXPECT_THAT(Matched({Identity("f.1", "tanh", "f32[2]"), Identity("f.2", "add", "f32[2]")},
                      {Identity("f.1", "exp", "f32[2]"), Identity("f.2", "tanh", "f32[8]")}),
              UnorderedElementsAre("f.1 renumbered f.2", "f.2 vanished -", "- appeared f.1"));
}

TEST(OpMatching, TwinsArePairedInOrderOnlyIfTheyAreAsMany) {
  const std::vector a = {Identity("f.9", "mul"), Identity("f.10", "mul")};
  EXPECT_THAT(Matched(a, {Identity("f.11", "mul"), Identity("f.10", "mul")}),
              ElementsAre("f.9 order f.10", "f.10 order f.11"));
  EXPECT_THAT(Matched(a, {Identity("f.20", "mul")}),
              UnorderedElementsAre("f.9 vanished -", "f.10 vanished -", "- appeared f.20"));
}

TEST(OpMatching, WithNoFactsNamesComeFirst) {
  EXPECT_THAT(Matched({Identity("f.1"), Identity("f.2")}, {Identity("f.2"), Identity("f.3")}),
              ElementsAre("f.2 name f.2", "f.1 renumbered f.3"));
  EXPECT_THAT(Matched({Identity("gemm_64", "", "", "")}, {Identity("gemm_128", "", "", "")}),
              ElementsAre("gemm_64 vanished -", "- appeared gemm_128"));
}

TEST(OpMatching, AProgramMayBeRenamedButOpsDoNotMoveBetweenPrograms) {
  EXPECT_THAT(Matched({Identity("f.1", "add", "", "old")}, {Identity("f.1", "add", "", "new")}),
              ElementsAre("f.1 name f.1"));
  EXPECT_THAT(Matched({Identity("f.1", "add", "", "train"), Identity("g", "", "", "eval")},
                      {Identity("f.1", "add", "", "eval")}),
              UnorderedElementsAre("f.1 vanished -", "g vanished -", "- appeared f.1"));
}

TEST(OpMatching, ReadsStemsAndShapes) {
  EXPECT_EQ(StemOf(Identity("fusion.6.remat")), "fusion.remat");
  EXPECT_EQ(StemOf(Identity("fusion_12.kd")), "fusion.kd");
  EXPECT_EQ(ShapeIn("%f = (bf16[2,3]{1,0:T(8,128)}, s32[]) fusion(%x)"), "(bf16[2,3], s32[])");
  EXPECT_EQ(ShapeIn("no instruction"), "");
}

// Two hosts take ten steps: a loop around an op of 2 ms, and an all-reduce that ends 1 ms after the
// later one arrives.
ListedSession WriteJob(const test::TempDir& dir, int64_t second_host_extra_ms) {
  const int64_t period = (5 + second_host_extra_ms) * kMs;
  for (const int64_t host : {0, 1}) {
    test::XSpaceBuilder space;
    const int64_t work = (2 + host * second_host_extra_ms) * kMs;
    for (int64_t step = 0; step < 10; ++step) {
      const int64_t start = step * period;
      space.Thread("python").Add("train", start, period, {{"step_num", step}, {"_r", int64_t{1}}});
      space.Thread("ops")
          .AddOp("while.1", start, work + kMs)
          .AddOp("dot.2", start, work)
          .AddOp("all-reduce.3", start + work + kMs, period - work - 2 * kMs);
    }
    dir.Write(fmt::format("worker{}.xplane.pb", host), space.Bytes());
  }
  return FindSessions(dir.location()).value().sessions.at(0);
}

TEST(Compare, AccountsForAChangeByPartOpAndHost) {
  const test::TempDir before;
  const test::TempDir after;
  const DiffSide a = *Session(WriteJob(before, 0)).diff_side();
  const DiffSide b = *Session(WriteJob(after, 2)).diff_side();
  const Comparison comparison = CompareSessions(a, b).value();
  EXPECT_NEAR(comparison.time.Difference(), 2, 1e-9);
  std::map<std::string, int64_t> changes;
  for (const NamedChange& part : comparison.parts) {
    changes[part.name] = std::llround(part.change.Difference());
  }
  for (const OpChange& op : comparison.ops) {
    changes[op.Latest().name] = std::llround(op.change.Difference());
  }
  EXPECT_EQ(changes, (decltype(changes){{"compute", 1},
                                        {"waiting", 1},
                                        {"collectives", 0},
                                        {"idle", 0},
                                        {"while.1", 0},
                                        {"dot.2", 1},
                                        {"all-reduce.3", 1}}));
  EXPECT_EQ(IsRegression(comparison, 0.39), true);
  EXPECT_EQ(IsRegression(comparison, 0.41), false);
  EXPECT_THAT(DiffJson(a, b, comparison, {.for_viewer = true}),
              testing::HasSubstr("worker1 now holds the job up by 2.00 ms a step, in dot.2."));
}

TEST(HeatMap, ACellTakesItsWorstHost) {
  const test::TempDir dir;
  const StepGrid grid = Session(WriteJob(dir, 2)).report(WithGrid::kYes)->grid;
  const std::vector<StepBin> bins = BinSteps(grid, {2, 8}, 3);
  const HeatMap map = MakeHeatMap(grid, bins, {.measure = Measure::Lateness()});
  ASSERT_EQ(map.rows.size(), 1);
  ASSERT_EQ(map.rows[0].cells.size(), 3);
  for (const HeatCell& cell : map.rows[0].cells) {
    EXPECT_EQ(cell.host, 1);
    EXPECT_FLOAT_EQ(cell.step->late_ms, 2);
  }
}

}  // namespace
}  // namespace fleetprof

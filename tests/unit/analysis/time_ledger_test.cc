#include "analysis/time_ledger.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "analysis/numbers.h"

namespace fleetprof {
namespace {

TEST(TimeLedger, AgreesWithALookAtEachInstant) {
  const Label by_priority[] = {{.activity = Activity::kCompute},
                               {.activity = Activity::kCollective},
                               {.activity = Activity::kInput},
                               {.activity = Activity::kCopy},
                               {.activity = Activity::kCompute, .yields = true}};
  double Breakdown::* const accounts[] = {&Breakdown::compute, &Breakdown::collectives,
                                          &Breakdown::input,   &Breakdown::copies,
                                          &Breakdown::compute, &Breakdown::idle};
  std::mt19937 random(5);
  const auto some_interval = [&](Picos longest) {
    const Picos begin = random() % 100;
    return Interval{begin, begin + static_cast<Picos>(random() % longest)};
  };

  for (int round = 0; round < 300; ++round) {
    std::vector<std::pair<Interval, size_t>> events(random() % 25);
    for (auto& event : events) event = {some_interval(20), random() % 5};
    std::ranges::sort(events, {}, [](const auto& event) { return event.first.begin; });
    const std::vector<Interval> windows = {some_interval(60), some_interval(60), {0, 200}};
    TimeLedger ledger(windows);
    for (const auto& [span, rank] : events) ledger.Add(by_priority[rank], span);
    ledger.Close();

    for (const Interval& window : windows) {
      Breakdown expected;
      for (Picos t = window.begin; t < window.end; ++t) {
        size_t highest = 5;
        bool in_collective = false;
        for (const auto& [span, rank] : events) {
          if (t < span.begin || t >= span.end) continue;
          highest = std::min(highest, rank);
          in_collective = in_collective || rank == 1;
        }
        expected.*accounts[highest] += 1;
        expected.inside_collectives += in_collective;
      }
      const Breakdown found = ledger.Within(window);
      for (const auto account : accounts) ASSERT_EQ(found.*account, ToMs(expected.*account));
      ASSERT_EQ(found.inside_collectives, ToMs(expected.inside_collectives));
    }
  }
}

TEST(CoveredLength, CountsSharedTimeOnce) {
  EXPECT_EQ(CoveredLength({{20, 25}, {0, 10}, {2, 4}, {8, 12}}), 17);
}

}  // namespace
}  // namespace fleetprof

#include "analysis/host/time_ledger.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "model/numbers.h"

namespace fleetprof {
namespace {

TEST(TimeLedger, AgreesWithALookAtEachInstant) {
  const std::pair<Label, double Breakdown::*> by_priority[] = {
      {{.activity = Activity::kCompute}, &Breakdown::compute},
      {{.activity = Activity::kInput, .is_framework_op = true}, &Breakdown::input},
      {{.activity = Activity::kCompute, .is_framework_op = true}, &Breakdown::compute},
      {{.activity = Activity::kCollective}, &Breakdown::collectives},
      {{.activity = Activity::kInput}, &Breakdown::input},
      {{.activity = Activity::kTransfer}, &Breakdown::device_to_device},
      {{.activity = Activity::kCopy}, &Breakdown::copies},
      {{.activity = Activity::kCompile}, &Breakdown::compile},
      {{.activity = Activity::kCompute, .yields = true}, &Breakdown::compute},
      {{.activity = Activity::kOther}, &Breakdown::idle}};
  std::mt19937 random(5);
  const auto some_interval = [&](Picos longest) {
    const Picos begin = random() % 100;
    return Interval{begin, begin + static_cast<Picos>(random() % longest)};
  };

  for (int round = 0; round < 300; ++round) {
    std::vector<std::pair<Interval, size_t>> events(random() % 25);
    for (auto& event : events) event = {some_interval(20), random() % std::size(by_priority)};
    std::ranges::sort(events, {}, [](const auto& event) { return event.first.begin; });
    const std::vector<Interval> windows = {some_interval(60), some_interval(60), {0, 200}};
    TimeLedger ledger(windows);
    for (const auto& [span, rank] : events) ledger.Add(by_priority[rank].first, span);
    ledger.Close();

    for (const Interval& window : windows) {
      Breakdown expected;
      for (Picos t = window.begin; t < window.end; ++t) {
        size_t highest = std::size(by_priority) - 1;
        bool in_collective = false;
        for (const auto& [span, rank] : events) {
          if (t < span.begin || t >= span.end) continue;
          highest = std::min(highest, rank);
          in_collective =
              in_collective || by_priority[rank].first.activity == Activity::kCollective;
        }
        expected.*by_priority[highest].second += 1;
        expected.inside_collectives += in_collective;
      }
      const Breakdown found = ledger.Within(window);
      for (const BreakdownPart& part : kBreakdownParts) {
        ASSERT_EQ(found.*part.time, ToMs(expected.*part.time));
      }
      ASSERT_EQ(found.inside_collectives, ToMs(expected.inside_collectives));
    }
  }
}

TEST(CoveredLength, CountsSharedTimeOnce) {
  EXPECT_EQ(CoveredLength({{20, 25}, {0, 10}, {2, 4}, {8, 12}}), 17);
}

}  // namespace
}  // namespace fleetprof

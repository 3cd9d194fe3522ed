#include "analysis/intervals.h"

#include <gtest/gtest.h>

#include <bitset>
#include <random>

namespace fleetprof {
namespace {

TEST(IntervalSet, AgreesWithASetOfInstants) {
  constexpr int kSpan = 128;
  std::mt19937 random(5);
  for (int round = 0; round < 300; ++round) {
    std::vector<IntervalSet> sets;
    std::vector<std::bitset<kSpan>> instants(2 + round % 5);
    for (std::bitset<kSpan>& bits : instants) {
      std::vector<Interval> intervals(random() % 8);
      for (Interval& interval : intervals) {
        interval.begin = random() % 100;
        interval.end = interval.begin + random() % 20;
        for (Picos t = interval.begin; t < interval.end; ++t) bits.set(t);
      }
      sets.emplace_back(intervals);
    }

    const IntervalSet cut = sets.back();
    sets.pop_back();
    const IntervalSet result = IntervalSet::Union(sets).Without(cut);
    std::bitset<kSpan> expected;
    for (size_t i = 0; i < sets.size(); ++i) expected |= instants[i] & ~instants.back();
    ASSERT_EQ(result.Length(), expected.count());
    ASSERT_EQ(result.LengthWithin({30, 70}), (expected >> 30 << (kSpan - 40)).count());
  }
}

}  // namespace
}  // namespace fleetprof

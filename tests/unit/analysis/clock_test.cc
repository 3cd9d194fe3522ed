#include "analysis/job/clock.h"

#include <gmock/gmock.h>

#include <initializer_list>
#include <string>

namespace fleetprof {
namespace {

constexpr Picos kPeriod = 10'000'000'000;

// It calls each group's all-reduce ten times, and its trace's times are `ahead` greater.
HostSummary HostIn(std::initializer_list<size_t> groups, Picos ahead) {
  HostSummary host{.events = 1, .extent = {ahead, ahead + 11 * kPeriod}};
  for (const size_t group : groups) {
    Collective& collective = host.collectives[{.op = "all-reduce." + std::to_string(group)}];
    collective.kind = "all-reduce";
    collective.groups = {.count = 1, .size = 2};
    for (Picos end = kPeriod + ahead; end < host.extent.end; end += kPeriod) {
      collective.by_unit[0].blocked.push_back({end - kPeriod / 10, end});
    }
  }
  return host;
}

TEST(Clocks, EachOfManySeparateGroupsGetsAClockOfItsOwn) {
  constexpr size_t kGroups = 2000;
  std::vector<HostSummary> hosts;
  for (size_t h = 0; h < 2 * kGroups; ++h) hosts.push_back(HostIn({h % kGroups}, h));
  const std::vector<HostClock> clocks = AlignClocks(hosts);
  for (size_t root = 0; root < kGroups; ++root) {
    const HostClock& partner = clocks[root + kGroups];
    ASSERT_EQ(partner.root, root);
    ASSERT_EQ(clocks[root].shift - partner.shift, kGroups);
    ASSERT_EQ(partner.offset.has_value(), root == 0);
  }
}

TEST(Clocks, AChainOfGroupsIsOneClock) {
  const std::vector<HostSummary> hosts = {HostIn({0}, 0), HostIn({2}, 300), HostIn({0, 1}, 100),
                                          HostIn({1, 2}, 200)};
  std::vector<std::optional<double>> offsets;
  for (const HostClock& clock : AlignClocks(hosts)) offsets.push_back(clock.offset);
  EXPECT_THAT(offsets, testing::ElementsAre(0, 300, 100, 200));
}

}  // namespace
}  // namespace fleetprof

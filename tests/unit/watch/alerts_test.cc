#include "watch/alerts.h"

#include <gmock/gmock.h>

#include "support/xspace_builder.h"

namespace fleetprof::watch {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

Finding HangWith(const Window* before, const Window* stacks) {
  const Window empty;
  return DescribeTrouble({Trouble::kHang, 10'000}, {empty, before, stacks, nullptr, 100}).finding;
}

Finding HangAt(std::map<std::string, BlockedCall> calls) {
  const Window stacks{.blocked = std::move(calls)};
  return HangWith(nullptr, &stacks);
}

TEST(HangAlertTest, TheRankThatIsElsewhereIsNamed) {
  const BlockedCall reading{"main", "main"};
  const BlockedCall saving{"save", "save"};
  const BlockedCall reducing{"main", "all_reduce", true};
  EXPECT_THAT(HangAt({{"rank0", reading}, {"rank1", saving}, {"rank2", reading}}).hosts,
              ElementsAre("rank1"));
  EXPECT_THAT(HangAt({{"rank0", saving}, {"rank1", saving}, {"rank2", reducing}}).hosts,
              ElementsAre("rank0", "rank1"));
}

TEST(HangAlertTest, NoRankIsNamedUnlessOneStandsOut) {
  const BlockedCall reading{"main", "main"};
  const Finding two = HangAt({{"rank0", reading}, {"rank1", {"save", "save"}}});
  EXPECT_THAT(two.hosts, IsEmpty());
  EXPECT_THAT(two.text, HasSubstr("rank0 is in main, while rank1 is in save"));
  EXPECT_THAT(HangAt({{"rank0", reading}, {"rank1", reading}}).hosts, IsEmpty());
  EXPECT_THAT(HangWith(nullptr, nullptr).text, HasSubstr("no host can be named"));
}

TEST(HangAlertTest, AHostThatAloneRecordedNothingStoppedFirst) {
  fleetprof::test::XSpaceBuilder space;
  space.Thread("main").Add("load_batch", 0, fleetprof::test::kMs);
  space.Thread("main").Add("PjitFunction(step)", fleetprof::test::kMs, fleetprof::test::kMs);
  Window window{.files = {{"a.xplane.pb", std::make_shared<const SpillString>(space.Bytes())}},
                .reading = {.answered = {"a", "b"}}};
  Analyse(window);
  EXPECT_THAT(HangWith(&window, nullptr).hosts, ElementsAre("b"));
  // One host that logs beside many that are silent tells nothing.
  window.reading.answered.insert("c");
  EXPECT_THAT(HangWith(&window, nullptr).hosts, IsEmpty());
}

}  // namespace
}  // namespace fleetprof::watch

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "session/load_timeline.h"
#include "support/fill_table.h"
#include "timeline/relations.h"
#include "timeline/totals.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::ElementsAre;

class TimelineTest : public testing::Test {
 protected:
  const TimelineIndex& Load(const Hosts& hosts) {
    for (const auto& [host, space] : hosts) dir_.Write(host + ".xplane.pb", space.Bytes());
    timeline_ = MakeTimeline(FindSessions(dir_.location()).value().sessions.at(0));
    return *timeline_.index;
  }

  // "name start-end" in microseconds, for each span of the first host's row.
  std::vector<std::string> SpansOf(RowKind kind) const {
    std::vector<std::string> spans;
    for (const auto& row : timeline_.index->DerivedOf(0).tracks) {
      for (uint32_t i = 0; row->kind() == kind && i < row->events().size(); ++i) {
        spans.push_back(fmt::format("{} {}-{}", row->TypeOf(i).name, row->events().start[i] / kUs,
                                    row->events().end(i) / kUs));
      }
    }
    return spans;
  }

 private:
  TempDir dir_;
  Timeline timeline_;
};

TEST_F(TimelineTest, AScopeLastsUntilAnOpOutsideItOrALongGap) {
  XSpaceBuilder space;
  PlaneBuilder& gpu = space.Plane("/device:GPU:0");
  const auto add = [&](const char* stream, int64_t start, const std::string& op) {
    // One kernel that repeats would be taken for steps.
    gpu.Line(stream).Add(fmt::format("kernel{}", start), start * kUs, 10 * kUs,
                         {{"tf_op", op + ":Op"}});
  };
  add("Stream #1", 0, "net/a/x");
  add("Stream #2", 5, "beside/y");
  add("Stream #1", 10, "net/a/y");
  add("Stream #1", 20, "net/b/x");
  add("Stream #1", 30, "net/a/x");
  add("Stream #1", 500, "net/a/x");
  Load({{"a", space}});
  EXPECT_THAT(SpansOf(RowKind::kScopes), ElementsAre("net 0-40", "a 0-20", "beside 5-15", "b 20-30",
                                                     "a 30-40", "net 500-510", "a 500-510"));
}

TEST_F(TimelineTest, AnEventOnATrackThatIsNotThereIsAnError) {
  XSpaceBuilder space;
  space.Thread("main").Add("work", 0, kUs);
  const TimelineIndex& index = Load({{"a", space}});
  EXPECT_EQ(index.EventOf(0, {0, 0, 0}).track->name, "main");
  EXPECT_THROW(index.EventOf(0, {0, 7, 0}), ReadFailure);
}

TEST_F(TimelineTest, RunsOfAProgramStayApartAndAnOpsKernelsJoin) {
  XSpaceBuilder space;
  int64_t time = 0;
  for (int run = 0; run < 2; ++run) {
    for (const auto& [kernel, op] : {std::pair("k0", "dot"), {"k1", "dot"}, {"k2", "add"}}) {
      space.Plane("/device:GPU:0")
          .Line("Stream #1")
          .Add(kernel, time, kUs, {{"hlo_op", op}, {"hlo_module", "jit_f"}});
      time += 10 * kUs;
    }
  }
  Load({{"a", space}});
  EXPECT_THAT(SpansOf(RowKind::kModules), ElementsAre("jit_f 0-21", "jit_f 30-51"));
  EXPECT_THAT(SpansOf(RowKind::kOps),
              ElementsAre("dot 0-11", "add 20-21", "dot 30-41", "add 50-51"));
}

TEST(Scopes, SplitAtSlashesOutsideBracketsToABoundedDepth) {
  EXPECT_THAT(ScopesOf("jit(a/b)/c//d[e/f]/"), ElementsAre("jit(a/b)", "jit(a/b)/c"));
  std::string deep;
  for (int i = 0; i < 1000; ++i) deep += "a/";
  EXPECT_EQ(ScopesOf(deep).size(), 64);
}

TEST_F(TimelineTest, MatchesComeInOrderAndAreDrawnAndAddedUp) {
  XSpaceBuilder space;
  for (int64_t i = 0; i < 300; ++i) {
    space.Thread("main").Add(i % 3 == 0 ? "Needle" : "hay", i * kUs, kUs);
  }
  const TimelineIndex& index = Load({{"a", space}, {"b", space}});
  const std::shared_ptr<const Matches> matches = index.Search("need");
  ASSERT_EQ(matches->count(), 200);
  EXPECT_EQ(index.Search("\"need\"")->count(), 0);
  Matches::Cursor cursor{0};
  for (uint32_t i = 0; i <= 200; ++i) {
    const TimelineEvent match = matches->Next(cursor).value();
    ASSERT_EQ(std::pair(match.track->host_index, match.event), std::pair(i % 2, i / 2 % 100 * 3));
    ASSERT_EQ(match.track->FindAddress(match.track->AddressOf(match.event)).value(), match.event);
    cursor = Matches::Cursor::After(match);
    ASSERT_EQ(matches->Previous(cursor).value().event, match.event);
  }

  const TimelineTrack* track = index.FindTrack(0);
  const TimelineLane lane{track, 0};
  const std::vector<PixelRun> runs = DrawRow({&lane, 1}, {0, 300'000}, 10, matches.get());
  ASSERT_EQ(runs.size(), 1);
  EXPECT_TRUE(runs[0].matches);
  EXPECT_EQ(runs[0].count, 300);
  EXPECT_EQ(PickInRow({&lane, 1}, {1000, 5000}, matches.get()).value().event, 3);
  EXPECT_THAT(
      Lines(FilledTable{.table = TotalsOf({&track, 1}, {500, 6000})}, {"name", "count", "self_ms"}),
      ElementsAre("hay,4,0.004", "Needle,2,0.0015"));
}

TEST_F(TimelineTest, ACollectiveKnowsItsLaunchAndItsOtherCalls) {
  Hosts hosts;
  for (const auto& [name, arrival] : {std::pair("early", 100), {"late", 400}}) {
    for (int64_t call = 0; call < 5; ++call) {
      hosts[name].Thread("main").Add("cuLaunchKernel", call * kMs, kUs,
                                     {{"correlation_id", call + 1}});
      hosts[name]
          .Plane("/device:GPU:0")
          .Line("Stream #1")
          .Add("ncclKernel_AllReduce", call * kMs + arrival * kUs, (500 - arrival) * kUs,
               {{"correlation_id", call + 1}});
    }
  }
  const TimelineIndex& index = Load(hosts);
  const TimelineEvent kernel = index.Search("nccl")->Next({2e6}).value();
  const std::vector<Arrival> arrivals = ArrivalsAt(index, kernel);
  ASSERT_EQ(arrivals.size(), 2);
  EXPECT_EQ(arrivals[0].wait_ns, 300'000);
  EXPECT_EQ(arrivals[1].wait_ns, 0);
  EXPECT_EQ(arrivals[1].call.event, 2);
  const TimelineEvent launch = FlowsOf(index, kernel).value().causes.at(0);
  EXPECT_EQ(launch.track->TypeOf(launch.event).name, "cuLaunchKernel");
  EXPECT_EQ(launch.event, 2);
}

}  // namespace
}  // namespace fleetprof

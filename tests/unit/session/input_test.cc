#include "support/fill_table.h"
#include "support/status_matchers.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::ElementsAre;

Stats Ids(int64_t id, int64_t parent) { return {{"id", id}, {"parent_id", parent}}; }

std::vector<std::string> Stages(const XSpaceBuilder& space) {
  return Lines(Fill({{"a", space}}, "input_stages"),
               {"parent", "stage", "calls", "self_ms", "blocked_ms", "bottleneck"});
}

TEST(InputStages, OnlyTimeThatTheConsumerWaitsCounts) {
  XSpaceBuilder space;
  space.Thread("main").Add("Iterator::Prefetch", 50 * kMs, 10 * kMs, {{"id", 1}});
  space.Thread("ahead")
      .Add("Iterator::Prefetch::Map", 0, 59 * kMs, Ids(2, 1))
      .Add("Iterator::Prefetch::Map::TFRecord", 0, 52 * kMs, Ids(3, 2));
  EXPECT_THAT(Stages(space),
              ElementsAre(",Prefetch,1,10,1,false", "0,Map,1,7,7,true", "1,TFRecord,1,52,2,false"));
}

TEST(InputStages, AReadyPipelineHasNoBottleneck) {
  XSpaceBuilder space;
  space.Thread("main").Add("Iterator::Prefetch", kMs, 5 * kUs, {{"id", 1}});
  space.Thread("ahead").Add("Iterator::Prefetch::Map", 2 * kMs, 9 * kMs, Ids(2, 1));
  EXPECT_THAT(Stages(space), ElementsAre(",Prefetch,1,0.005,0.005,false", "0,Map,1,9,0,false"));
}

TEST(InputStages, FilesAreOneStageButZippedInputsAreNot) {
  XSpaceBuilder space;
  space.Thread("main")
      .Add("Iterator::Zip", 0, 10 * kMs, {{"id", 1}})
      .Add("Iterator::Zip[0]::FlatMap", 0, 8 * kMs, Ids(2, 1))
      .Add("Iterator::Zip[0]::FlatMap[0]::TFRecord", 0, 3 * kMs, Ids(3, 2))
      .Add("Iterator::Zip[0]::FlatMap[1]::TFRecord", 4 * kMs, 3 * kMs, Ids(4, 2))
      .Add("Iterator::Zip[1]::FlatMap", 9 * kMs, kMs, Ids(5, 1));
  EXPECT_THAT(Stages(space), ElementsAre(",Zip,1,1,1,false", "0,FlatMap,1,2,2,false",
                                         "1,TFRecord,2,6,6,true", "0,FlatMap,1,1,1,false"));
}

TEST(InputStages, StagesThatNameNoConsumerNest) {
  XSpaceBuilder space;
  space.Thread("main")
      .Add("Batch.next", 0, 5 * kMs, {{"_ipl_stage_id", 1}, {"_ipl_stage_name", "batch"}})
      .Add("Read.next", kMs, 3 * kMs,
           {{"_ipl_stage_id", 2}, {"_ipl_stage_name", "read"}, {"_ipl_stage_cat", "Read"}})
      .Add("Iterator::Map", 10 * kMs, 3 * kMs)
      .Add("Iterator::Map::Range", 10 * kMs, kMs);
  EXPECT_THAT(Stages(space), ElementsAre(",Batch.next,1,2,2,false", "0,Read.next,1,3,3,true",
                                         ",Map,1,2,2,true", "2,Range,1,1,1,false"));
  EXPECT_THAT(
      Lines(Fill({{"a", space}, {"b", space}}, "input_ops"), {"category", "self_ms"}),
      ElementsAre("demanded file read,6", "unknown,4", "preprocessing,4", "preprocessing,2"));
}

TEST(InputStages, StepsNarrowBothTables) {
  XSpaceBuilder space;
  for (const int64_t step : {1, 2}) {
    space.Thread("main")
        .Add("train", step * 10 * kMs, 9 * kMs, {{"step_num", step}})
        .Add("Iterator::Map", step * 10 * kMs, step * kMs, {{"id", 1}});
  }
  for (const char* table : {"input_ops", "input_stages"}) {
    EXPECT_THAT(Lines(Fill({{"a", space}}, table, {.steps = StepRange{2, 2}}), {"total_ms"}),
                ElementsAre("2"));
  }
}

TEST(InputStages, ACycleOrAnEndlessChainFailsOnlyItsHost) {
  Hosts hosts;
  hosts["cycle"].Thread("main").Add("Iterator::Map", 0, kUs, Ids(1, 1));
  for (int64_t i = 0; i < 2000; ++i) {
    hosts["up"].Thread("main").Add("Iterator::Map", i * kUs, 1, Ids(i, i + 1));
    hosts["down"].Thread("main").Add("Iterator::Map", i * kUs, 1, Ids(i, i - 1));
  }
  hosts["sound"].Thread("main").Add("Iterator::Map", 0, kUs);
  EXPECT_THAT(Lines(Fill(hosts, "input_stages"), {"host"}), ElementsAre("sound"));
}

}  // namespace
}  // namespace fleetprof

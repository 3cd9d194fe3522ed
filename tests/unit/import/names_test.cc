#include <gmock/gmock.h>

#include "import/files/profile_names.h"
#include "import/files/trace_names.h"

namespace fleetprof {
namespace {

TEST(FileNames, OnlyAProfilersOwnNameMakesJsonAProfile) {
  for (const char* name : {"a.XPlane.pb.zst", "h.1.pt.trace.json", "h.trace.json.gz",
                           "rank3_trace.json", "rank-3.json.gz", "libkineto_activities_7.json"}) {
    EXPECT_TRUE(IsProfileName(name)) << name;
  }
  for (const char* name : {"rank3.json", "rank3_metrics.json.gz", "trace.json", "control.json"}) {
    EXPECT_TRUE(MayNameJsonTrace(name) && !IsProfileName(name)) << name;
  }
  for (const char* name : {"config.json", "ds_config.json", "model.safetensors.index.json",
                           "rank0.et.json", "a.jsonl", "a.json.tmp", ".a.json"}) {
    EXPECT_FALSE(MayNameJsonTrace(name)) << name;
  }
}

TEST(FileNames, GiveARank) {
  EXPECT_EQ(RankInName("dp0_pp0_tp1_dcp0_ep1_rank13.1798200000000000000"), 13);
  EXPECT_EQ(RankInName("profile_trace_Rank_2"), 2);
  EXPECT_EQ(RankInName("17.5-TP-3-EP-3-DECODE"), 3);
  for (const char* stem :
       {"17.5-TP-3-DP-1", "frank3", "rank", "rank-", "rank99999999999999999999"}) {
    EXPECT_EQ(RankInName(stem), std::nullopt) << stem;
  }
}

TEST(FileNames, GiveTheTimeOfAnExport) {
  const WorkerAndTime old = SplitWorkerAndTime(StemOf("a.b_7.1623143089861.pt.trace.json.gz"));
  EXPECT_EQ(old.worker, "a.b_7");
  EXPECT_EQ(old.exported_unix_ns, 1'623'143'089'861'000'000);
  EXPECT_EQ(SplitWorkerAndTime("rank-0.Apr_03_18_51_38.1102").exported_unix_ns, std::nullopt);
  EXPECT_EQ(SplitWorkerAndTime("a.9999999999999").exported_unix_ns, std::nullopt);
}

}  // namespace
}  // namespace fleetprof

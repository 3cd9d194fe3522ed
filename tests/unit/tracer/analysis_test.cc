// The analyses take each kind of annotation for what it is.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>

#include "analysis/host/host_summary.h"
#include "fleetprof/profiler_session.h"
#include "import/import_host.h"
#include "import/xla/program_library.h"
#include "support/read_trace.h"
#include "support/status_matchers.h"

namespace fleetprof {
namespace {

using testing::Pair;

TEST(TracerInAnalysis, EveryKindOfCollectiveIsKnownWhateverItsName) {
  using Annotated = tracer::Collective;
  const auto session = tracer::ProfilerSession::Start().value();
  for (const Annotated::Kind kind :
       {Annotated::kAllReduce, Annotated::kAllGather, Annotated::kAllToAll,
        Annotated::kReduceScatter, Annotated::kBroadcast, Annotated::kBarrier}) {
    const Annotated call(kind, "gather-start::sum-done");
  }
  {
    const tracer::Op op("decode");
  }
  ASSERT_OK(session->Stop());

  ProgramLibrary programs;
  const HostSummary host =
      Summarise("host", ImportXSpace(test::ReadTrace(session->xspace()).value()).value(), programs);
  std::map<std::string, bool> ends_together;
  for (const auto& [id, each] : host.collectives) ends_together[each.kind] = each.IsBarrier();
  EXPECT_THAT(ends_together,
              testing::ElementsAre(Pair("all-gather", true), Pair("all-reduce", true),
                                   Pair("all-to-all", true), Pair("barrier", true),
                                   Pair("broadcast", false), Pair("reduce-scatter", true)));
  EXPECT_EQ(std::ranges::count(host.self_times.ops, Activity::kCompute,
                               [](const auto& op) { return op.second.activity; }),
            1);
}

}  // namespace
}  // namespace fleetprof

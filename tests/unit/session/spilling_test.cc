#include <gmock/gmock.h>

#include "base/spill.h"
#include "support/fill_table.h"
#include "support/scoped_memory_limit.h"
#include "timeline/index.h"
#include "timeline/search.h"

namespace fleetprof {
namespace {

// Everything that is said of a small training job.
std::vector<std::string> AnswersUnder(uint64_t limit, bool expect_spilled) {
  using test::kMs;
  test::XSpaceBuilder space;
  for (int64_t step = 0; step < 300; ++step) {
    const int64_t start = step * 10 * kMs;
    space.Thread("python")
        .Add("load", start + kMs, 2 * kMs)
        .Add("train", start, 10 * kMs, {{"step_num", step}, {"_r", int64_t{1}}});
    space.Thread("tf_XLAEigen/1")
        .AddOp("a_fusion_with_a_long_name.1", start + 4 * kMs, (1 + step % 3) * kMs)
        .AddOp("all-reduce.2", start + 8 * kMs, kMs);
  }
  const Session session = Session::FromBytes({{"a", space.Bytes()}, {"b", space.Bytes()}});

  const test::ScopedMemoryLimit scoped(limit);
  std::vector<std::string> answers = {session.report()->finding};
  const FilledTables filled = FillTables(session.listed(), AllTables(), {}).value();
  for (const FilledTable& each : filled.tables) {
    answers.push_back(ToCsv(each.table));
    for (const Cells& row : each.table.rows) EXPECT_EQ(IsSpilled(row.data()), expect_spilled);
  }
  const auto timeline = session.timeline();
  const auto describe = [&](const TimelineTrack& track) {
    EXPECT_EQ(IsSpilled(track.events().start.begin()), expect_spilled);
    answers.push_back(fmt::format("{}", fmt::join(track.events().duration, " ")));
  };
  for (const auto& track : timeline->index->TracksOf(1)) describe(*track);
  for (const auto& track : timeline->index->DerivedOf(1).tracks) describe(*track);
  EXPECT_EQ(Matches(*timeline->index, "fusion").count(), 600);
  return answers;
}

TEST(Spilling, PutsEventsAndTablesInTheFileAndChangesNoAnswer) {
  EXPECT_EQ(AnswersUnder(1, true), AnswersUnder(uint64_t{1} << 40, false));
}

}  // namespace
}  // namespace fleetprof

#include <algorithm>
#include <random>

#include "store/schemes/store_for.h"
#include "support/read_trace.h"
#include "support/status_matchers.h"
#include "support/xspace_builder.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;

using Row = std::tuple<std::string, Picos, Picos>;

std::vector<Row> RowsOf(const Trace& trace, size_t track_index = 0) {
  const Plane& plane = trace.planes[0];
  const Track& track = plane.tracks[track_index];
  std::vector<Row> rows;
  rows.reserve(track.size());
  for (size_t i = 0; i < track.size(); ++i) {
    rows.emplace_back(plane.types[track.type[i]].name, track.start[i], track.duration[i]);
  }
  return rows;
}

std::vector<Argument> ArgumentsOf(const Trace& trace, size_t event) {
  return trace.details->Arguments(0, 0, trace.planes[0].tracks[0].StoredIndex(event)).value();
}

TEST(XSpaceReader, SortsEventsAndStillFindsTheirArguments) {
  XSpaceBuilder space;
  space.Plane("/host:CPU").metadata["late"] = {"short", {{"shared", 0.5}}};
  space.Thread("main")
      .Add("late", 50, 5, {{"n", int64_t{-3}}, {"pooled", "a"}, {"own", InlineText{"b"}}})
      .Add("child", 10, 5)
      .Add("parent", 10, 20, {{"blob", RawBytes{"xyz"}}})
      .Add("overlapping", 20, 40);
  const Trace trace = ReadTrace(space.Bytes()).value();
  EXPECT_THAT(RowsOf(trace), ElementsAre(Row{"parent", 10, 20}, Row{"child", 10, 5},
                                         Row{"overlapping", 20, 40}, Row{"short", 50, 5}));
  EXPECT_THAT(ArgumentsOf(trace, 0), ElementsAre(Argument{"blob", Argument::Binary{"xyz"}}));
  EXPECT_THAT(ArgumentsOf(trace, 3),
              ElementsAre(Argument{"shared", 0.5}, Argument{"n", int64_t{-3}},
                          Argument{"pooled", "a"}, Argument{"own", "b"}));
  EXPECT_EQ(trace.begin, 10);
  EXPECT_EQ(trace.end, 60);
}

TEST(XSpaceReader, EpochTimestampsKeepTheirPicoseconds) {
  XSpaceBuilder space;
  space.Thread("a").Add("x", 7, 1).timestamp_ns = kSomeUnixNs + 5;
  space.Thread("b").Add("y", 0, 1).timestamp_ns = kSomeUnixNs;
  const Trace trace = ReadTrace(space.Bytes()).value();
  EXPECT_EQ(trace.origin_unix_ns, kSomeUnixNs);
  EXPECT_THAT(RowsOf(trace), ElementsAre(Row{"x", 5007, 1}));
}

TEST(XSpaceReader, RelativeAndEpochLinesShareTheRecordedStart) {
  XSpaceBuilder space;
  space.Thread("relative").Add("x", 0, 1).timestamp_ns = 30;
  space.Thread("epoch").Add("y", 0, 1).timestamp_ns = kSomeUnixNs - 20;
  space.SetStartTime(kSomeUnixNs);
  const Trace trace = ReadTrace(space.Bytes()).value();
  EXPECT_THAT(RowsOf(trace, 0), ElementsAre(Row{"x", 30'000, 1}));
  EXPECT_THAT(RowsOf(trace, 1), ElementsAre(Row{"y", -20'000, 1}));
}

TEST(XSpaceReader, LinesWithOneIdAreOneTrack) {
  XSpaceBuilder space;
  space.Thread("main").Add("second", 20, 1);
  space.planes[0].lines.emplace_back(LineBuilder{.id = 1, .name = "main"}).Add("first", 10, 1);
  EXPECT_THAT(RowsOf(ReadTrace(space.Bytes()).value()),
              ElementsAre(Row{"first", 10, 1}, Row{"second", 20, 1}));
}

TEST(XSpaceReader, AggregatedEventsAreCountedButHaveNoPlace) {
  XSpaceBuilder space;
  space.Thread("main").Add("total", 0, 900).Add("one", 5, 1, {{"n", int64_t{1}}});
  space.Thread("main").events[0].occurrences = 9;
  const Trace trace = ReadTrace(space.Bytes()).value();
  EXPECT_EQ(trace.EventCount(), 2);
  EXPECT_THAT(RowsOf(trace), ElementsAre(Row{"one", 5, 1}));
  EXPECT_EQ(trace.planes[0].tracks[0].aggregated.at(0).occurrences, 9);
  EXPECT_THAT(ArgumentsOf(trace, 0), ElementsAre(Argument{"n", int64_t{1}}));
}

TEST(XSpaceReader, InvalidUtf8LosesNothing) {
  XSpaceBuilder space;
  space.Thread("t\xff").Add("e\xfe", 0, 1, {{"hlo_op", InlineText{"o\xfd"}}});
  const Trace trace = ReadTrace(space.Bytes()).value();
  const Plane& plane = trace.planes[0];
  EXPECT_EQ(plane.tracks[0].name, "t\\xff");
  EXPECT_EQ(plane.types[plane.tracks[0].type[0]].name, "e\\xfe");
  EXPECT_EQ(plane.types[plane.tracks[0].type[0]].op, "o\\xfd");
}

TEST(XSpaceReader, ReportsWhatTheProfilerRecordedAndImpossibleTimes) {
  XSpaceBuilder space{.errors = {"CUPTI failed"}, .warnings = {"dropped events"}};
  space.Thread("main").Add("backwards", 5, -1).Add("far", INT64_MAX, INT64_MAX);
  const Trace trace = ReadTrace(space.Bytes()).value();
  EXPECT_EQ(trace.EventCount(), 2);
  EXPECT_THAT(trace.warnings,
              ElementsAre(HasSubstr("error: CUPTI failed"), HasSubstr("warning: dropped events"),
                          HasSubstr("3 times out of range")));
}

// Stats that hold the bytes of other events lure the guess of where a chunk starts.
TEST(XSpaceReader, TheResultDoesNotDependOnWhereALineIsSplit) {
  XSpaceBuilder decoy;
  for (int i = 0; i < 40; ++i) decoy.Thread("t").Add("decoy", i, 1);
  const std::string lure = decoy.Bytes();

  std::mt19937_64 random(3);
  XSpaceBuilder space;
  std::vector<Row> expected;
  for (int64_t i = 0; i < 3000; ++i) {
    const auto& [name, start, duration] = expected.emplace_back(
        "e" + std::to_string(random() % 200), i * 10, random() >> (8 + i % 56));
    Stats stats = {{"s" + std::to_string(i % 150), i}, {"hlo_op", name}};
    if (i % 50 == 0) stats.emplace_back("lure", RawBytes{lure});
    space.Thread("main").Add(name, start, duration, stats);
  }
  const std::string bytes = space.Bytes();
  for (const size_t chunk_size : {97, 1000, 20'000, 1 << 20}) {
    const Trace trace = ReadTrace(bytes, chunk_size).value();
    ASSERT_EQ(RowsOf(trace), expected) << chunk_size;
    EXPECT_EQ(ArgumentsOf(trace, 2999).at(0), (Argument{"s149", int64_t{2999}}));
    for (const uint32_t type : trace.planes[0].tracks[0].type) {
      ASSERT_EQ(trace.planes[0].types[type].op, trace.planes[0].types[type].name);
    }
  }
}

TEST(XSpaceReader, DetailsOfARewrittenFileAreRefusedNotWrong) {
  XSpaceBuilder space;
  space.Thread("main").Add("x", 0, 1, {{"n", int64_t{1}}});
  const TempDir dir;
  const Location file = dir.Write("a", space.Bytes());
  const Trace trace = ReadXSpace(StoreFor(file).Open(file).value()).value();
  dir.Write("a", space.Bytes() + space.Bytes());
  EXPECT_THAT(trace.details->Arguments(0, 0, 0), FailsWith(absl::StatusCode::kAborted, "changed"));
}

TEST(XSpaceReader, AnIdIsTheSameNumberHoweverItIsWritten) {
  XSpaceBuilder space;
  space.Thread("main")
      .Add("a", 0, kUs, {{"program_id", InlineText{"18446744073709551615"}}})
      .Add("b", kUs, kUs, {{"device_ordinal", "41"}, {"correlation_id", 12.0}})
      .Add("c", 2 * kUs, kUs, {{"program_id", "none"}, {"device_duration_ps", 5000.0}});
  space.Plane("/host:metadata").metadata["jit_step"].stats = {{"program_id", InlineText{"77"}},
                                                              {"Hlo Proto", RawBytes{"x"}}};
  const Trace trace = ReadTrace(space.Bytes()).value();
  const Plane& plane = trace.planes[0];
  const Track& track = plane.tracks[0];
  EXPECT_EQ(plane.types[track.type[0]].program_id, UINT64_MAX);
  EXPECT_EQ(plane.types[track.type[1]].device_ordinal, 41);
  EXPECT_EQ(track.correlation_id[1], 12);
  EXPECT_EQ(plane.types[track.type[2]].program_id, std::nullopt);
  EXPECT_EQ(track.OwnDuration(2), 5000);
  std::vector<uint64_t> programs;
  EXPECT_OK(trace.details->VisitPrograms([&](uint64_t id, auto) { programs.push_back(id); }));
  EXPECT_THAT(programs, ElementsAre(77));
}

TEST(XSpaceReader, ATrackThatHadToBeSortedTakesFourMoreBytesAnEvent) {
  const auto bytes_of = [](int64_t step) {
    XSpaceBuilder space;
    for (int64_t i = 0; i < 10; ++i) space.Thread("main").Add("x", 100 + i * step, 1);
    return ReadTrace(space.Bytes()).value().MemoryBytes();
  };
  EXPECT_EQ(bytes_of(-1), bytes_of(1) + 40);
}

}  // namespace
}  // namespace fleetprof

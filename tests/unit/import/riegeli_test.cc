#include <cstdlib>

#include "import/xplane/capture_window.h"
#include "import/xplane/riegeli_framing.h"
#include "import/xplane/riegeli_records.h"
#include "store/schemes/store_for.h"
#include "support/read_trace.h"
#include "support/riegeli_writer.h"
#include "support/status_matchers.h"
#include "support/xspace_builder.h"

namespace fleetprof {
namespace {

using namespace std::literals;
using test::kMs;
using test::kSomeUnixNs;
using test::RiegeliWriter;
using testing::ElementsAre;
using testing::StartsWith;

struct Read {
  explicit Read(std::string_view bytes) {
    warnings = riegeli::VisitRecords(MemorySource({&bytes, 1}), [&](std::string_view record) {
      records.emplace_back(record);
      return absl::OkStatus();
    });
  }

  std::vector<std::string> records;
  absl::StatusOr<std::vector<std::string>> warnings;
};

class RiegeliTest : public testing::Test {
 protected:
  // Merged records go to the disk cache, which must not be the user's.
  static void SetUpTestSuite() {
    static const test::TempDir cache;
    setenv("XDG_CACHE_HOME", cache.location().text().c_str(), 1);
  }
};

TEST_F(RiegeliTest, ABlockHeaderMayFallAnywhereInAChunk) {
  for (size_t before = 0; before < 50; ++before) {
    const Read read(RiegeliWriter()
                        .Chunk('m', "metadata", 0, 8)
                        .PadTo(riegeli::kBlockSize - before)
                        .Record("one")
                        .Chunk('s', "")
                        .Record("two")
                        .bytes);
    EXPECT_THAT(read.records, ElementsAre("one", "two")) << before;
    EXPECT_THAT(read.warnings.value(), testing::IsEmpty());
  }
}

TEST_F(RiegeliTest, NoCutOrChangedByteGoesUnnoticed) {
  const std::string first = RiegeliWriter().Record("one").bytes;
  const std::string whole = RiegeliWriter().Record("one").Record("two").bytes;
  for (size_t at = first.size() + 1; at < whole.size(); ++at) {
    const Read cut(whole.substr(0, at));
    EXPECT_THAT(cut.records, ElementsAre("one"));
    EXPECT_THAT(cut.warnings.value(), ElementsAre(StartsWith("cut off")));

    std::string changed = whole;
    changed[at] ^= 1;
    const Read damaged(changed);
    EXPECT_THAT(damaged.records, ElementsAre("one"));
    EXPECT_THAT(damaged.warnings.value(), ElementsAre(StartsWith("damaged")));
  }
}

TEST_F(RiegeliTest, ReadingResumesAtTheNextBlockAfterADamagedHeader) {
  std::string bytes =
      RiegeliWriter().Record("lost").PadTo(riegeli::kBlockSize).Record("kept").bytes;
  bytes[70] ^= 1;
  EXPECT_THAT(Read(bytes).records, ElementsAre("kept"));
}

TEST_F(RiegeliTest, SizesThatLieAllocateNothing) {
  EXPECT_THAT(Read(RiegeliWriter().Chunk('r', "b", 1, uint64_t{1} << 40).bytes).warnings,
              test::FailsWith(absl::StatusCode::kResourceExhausted, "too large"));
  const std::string huge = "\xff\xff\xff\xff\xff\x7f";
  for (const std::string& data : {""s, "b"s, "b" + huge, "z\x06" + huge + huge, "s\x01\x01\x01?"s,
                                  "b\x02\x01?\x01?"s, "\0\x01\x09x"s, "?\x01\x01\x01"s}) {
    EXPECT_THAT(Read(RiegeliWriter().Chunk('r', data, 1, 1).bytes).warnings,
                test::FailsWith(absl::StatusCode::kDataLoss, "does not unpack"));
  }
}

// Each record numbers its names from 1, and counts time from its own start.
std::string TwoRecords() {
  test::XSpaceBuilder first;
  first.Thread("main").Add("load", 0, kMs, {{"file", "a"s}}).Add("fusion", 2 * kMs, kMs);
  first.Plane("/host:CPU").metadata["fusion"] = {"", {{"program_id", 1}}};
  first.SetStartTime(kSomeUnixNs);
  first.warnings = {"odd"};

  test::XSpaceBuilder second;
  second.Thread("renamed").Add("fusion", 0, kMs).Add("load", kMs, kMs, {{"x", 1}, {"file", "b"s}});
  second.Plane("/host:CPU").metadata["fusion"] = {"", {{"program_id", 2}}};
  second.SetStartTime(kSomeUnixNs + 10'000'000);
  second.Plane("Task Environment")
      .stats.emplace_back("profile_stop_time", kSomeUnixNs + 20'000'000);
  second.warnings = {"odd"};
  return RiegeliWriter().Record(first.Bytes()).Record(second.Bytes()).bytes;
}

TEST_F(RiegeliTest, RecordsKeepTheirOwnNamesProgramsAndStartTimes) {
  const Trace trace = test::ReadTrace(TwoRecords()).value();
  EXPECT_EQ(trace.origin_unix_ns, kSomeUnixNs);
  EXPECT_EQ(trace.warnings.size(), 1);
  ASSERT_EQ(trace.planes.size(), 2);
  const Plane& plane = trace.planes[0];
  ASSERT_EQ(plane.tracks.size(), 1);
  const Track& track = plane.tracks[0];
  EXPECT_EQ(track.name, "main");
  EXPECT_THAT(std::vector(track.start.begin(), track.start.end()),
              ElementsAre(0, 2 * kMs, 10 * kMs, 11 * kMs));
  EXPECT_EQ(track.type[0], track.type[3]);
  EXPECT_EQ(plane.types[track.type[1]].program_id, 1);
  EXPECT_EQ(plane.types[track.type[2]].program_id, 2);

  std::string files;
  const std::string_view wanted[] = {"file"};
  EXPECT_OK(trace.VisitEvents(0, 0, wanted, [&](size_t, auto found) { files += found[0].Text(); }));
  EXPECT_EQ(files, "ab");
}

TEST_F(RiegeliTest, TheWindowSpansAllRecords) {
  const test::TempDir dir;
  const Location file = dir.Write("h.xplane.riegeli", TwoRecords());
  EXPECT_EQ(ReadCaptureWindow(*StoreFor(file).Open(file).value()).value(),
            (CaptureWindow{kSomeUnixNs, kSomeUnixNs + 20'000'000}));
}

}  // namespace
}  // namespace fleetprof

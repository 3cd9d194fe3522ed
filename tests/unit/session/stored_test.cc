#include <gmock/gmock.h>

#include <random>

#include "import/import_host.h"
#include "session/stored/rows.h"
#include "session/stored/summary.h"
#include "support/summarise.h"

namespace fleetprof::stored {
namespace {

using namespace test;

XSpaceBuilder Training() {
  XSpaceBuilder space;
  for (int64_t step = 0; step < 6; ++step) {
    const int64_t start = step * 10 * kMs;
    space.Thread("python")
        .Add("train", start, 10 * kMs, {{"step_num", step}, {"_r", int64_t{1}}})
        .Add("load", start + kMs, 2 * kMs);
    space.Thread("tf_XLAEigen/1").AddOp("dot.1", start + 4 * kMs, kMs);
    space.Thread("tf_XLAEigen/1").AddOp("psum.2", start + 6 * kMs, kMs);
  }
  return space;
}

std::string Written(const Content& content) {
  std::string bytes;
  const Sink sink = [&](uint64_t offset, std::string_view piece) {
    bytes.resize(std::max<size_t>(bytes.size(), offset + piece.size()));
    bytes.replace(offset, piece.size(), piece);
    return absl::OkStatus();
  };
  EXPECT_TRUE(WriteFile("key", content, sink).ok());
  return bytes;
}

std::shared_ptr<const File> Opened(const std::string& bytes, std::string_view key = "key") {
  const auto read = [bytes](uint64_t offset, std::string& out) {
    EXPECT_EQ(bytes.copy(out.data(), out.size(), offset), out.size());
    return absl::OkStatus();
  };
  return File::Open({bytes.size(), read}, key);
}

RowSet TrainingRows() {
  return TracksOf(std::make_shared<const HostModel>(
      ImportXSpace(ReadTrace(Training().Bytes()).value()).value()));
}

std::string Mutated(std::string bytes, std::mt19937& random) {
  const size_t at = random() % bytes.size();
  if (random() % 4 == 0) return bytes.insert(at, random() % 9, '\xff');
  bytes[at] = static_cast<char>(random() % 2 == 0 ? random() : bytes[at] + 1);
  return bytes;
}

TEST(StoredCodec, KeepsTheEndsOfEachRange) {
  using Values =
      std::tuple<int64_t, int64_t, uint64_t, int32_t, double, std::optional<std::string>>;
  const Values values{INT64_MIN, INT64_MAX, UINT64_MAX, -1, -HUGE_VAL, std::string("\0a", 2)};
  const std::string bytes = std::apply([](auto... each) { return Encode(each...); }, values);
  Values decoded;
  EXPECT_TRUE(std::apply([&](auto&... each) { return Decode(bytes, each...); }, decoded));
  EXPECT_EQ(decoded, values);

  uint32_t narrow = 0;
  EXPECT_FALSE(Decode(Encode(uint64_t{1} << 32), narrow));
}

TEST(StoredCodec, AListClaimsNoMoreThanItsBytes) {
  std::vector<std::string> list;
  EXPECT_FALSE(Decode(Encode(uint64_t{1} << 40, 0, 0), list));
  EXPECT_EQ(list.capacity(), 0);
}

TEST(StoredFile, NoticesAnyCutOrChangedByteThatMatters) {
  const std::string bytes = Written([](const AddPart& add) { return Encode(add("a part")); });
  const auto part_of = [](const std::shared_ptr<const File>& file) {
    Part part;
    return file && Decode(file->head(), part) ? file->Read(part) : std::nullopt;
  };
  EXPECT_EQ(part_of(Opened(bytes)), "a part");
  EXPECT_EQ(Opened(bytes, "another key"), nullptr);
  for (size_t at = 0; at < bytes.size(); ++at) {
    EXPECT_EQ(Opened(bytes.substr(0, at)), nullptr);
    std::string changed = bytes;
    changed[at] ^= 1;
    const bool may_be_padding = bytes[at] == 0;
    const std::optional<std::string> part = part_of(Opened(changed));
    EXPECT_TRUE(!part || (may_be_padding && part == "a part")) << at;
  }
}

TEST(StoredSummary, IsRefusedOrSafeToUseWhateverItsBytes) {
  const std::string bytes = EncodeSummary(SummaryOf("a", Training()));
  const HostSummary sound = DecodeSummary(bytes).value();
  EXPECT_EQ(EncodeSummary(sound), bytes);
  EXPECT_EQ(sound.steps.list.size(), 6);
  EXPECT_EQ(sound.collectives.size(), 1);
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_FALSE(DecodeSummary(bytes.substr(0, size)));
  }

  HostSummary odd = sound;
  odd.breakdown.value().steps.pop_back();
  EXPECT_FALSE(DecodeSummary(EncodeSummary(odd)));
  odd = sound;
  odd.collectives.begin()->second.by_unit[7] = odd.collectives.begin()->second.by_unit[0];
  EXPECT_FALSE(DecodeSummary(EncodeSummary(odd)));

  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    if (const auto decoded = DecodeSummary(Mutated(bytes, random))) {
      EXPECT_TRUE(DecodeSummary(EncodeSummary(*decoded)));
    }
  }
}

TEST(StoredSummary, IsRefusedIfAnalysesCouldNotRelyOnIt) {
  const HostSummary sound = SummaryOf("a", Training());
  const auto calls = [](HostSummary& host) -> Calls& {
    return host.collectives.begin()->second.by_unit[0];
  };
  const std::function<void(HostSummary&)> faults[] = {
      [](HostSummary& host) { host.steps.by_device[0] = {}; },
      [](HostSummary& host) { host.steps.list[1].number = INT64_MAX; },
      [](HostSummary& host) { host.steps.list[1].window.begin = 0; },
      [](HostSummary& host) { host.steps.list[1].marker_length = INT64_MIN; },
      [](HostSummary& host) { host.origin_unix_ns = INT64_MIN; },
      [](HostSummary& host) { host.breakdown->steps[0].compute = NAN; },
      [&](HostSummary& host) { calls(host).blocked[0].begin = 9 * kMs; },
      [&](HostSummary& host) { std::ranges::reverse(calls(host).blocked); },
      [&](HostSummary& host) { calls(host).started.assign(6, INT64_MAX); }};
  for (const auto& fault : faults) {
    HostSummary odd = sound;
    fault(odd);
    EXPECT_FALSE(DecodeSummary(EncodeSummary(odd))) << &fault - faults;
  }
}

TEST(StoredRows, ACountersReadingsAreNumbersInOrder) {
  const auto opens = [](SpillVector<Picos> times, double value) {
    RowSet made;
    made.counters.push_back({"c", {}, false, CounterIndex(std::move(times), {1, value})});
    return OpenRows(Opened(Written(std::bind_front(EncodeRows, std::cref(made))))) != nullptr;
  };
  EXPECT_TRUE(opens({1, 2}, 3));
  EXPECT_FALSE(opens({2, 1}, 3));
  EXPECT_FALSE(opens({1, INT64_MAX}, 3));
  EXPECT_FALSE(opens({1, 2}, NAN));
}

TEST(StoredRows, ComeBackAsTheyWere) {
  const RowSet made = TrainingRows();
  const auto read = OpenRows(Opened(Written(std::bind_front(EncodeRows, std::cref(made)))));
  ASSERT_NE(read, nullptr);
  ASSERT_EQ(read->rows.size(), 2);
  for (size_t i = 0; i < 2; ++i) {
    const RowEvents& before = *made.rows[i].events;
    const auto after = read->rows[i].stored->ReadEvents(read->rows[i].stored->ReadTypes().value());
    ASSERT_NE(after, nullptr);
    EXPECT_TRUE(std::ranges::equal(after->track->start, before.track->start));
    EXPECT_TRUE(std::ranges::equal(after->track->duration, before.track->duration));
    EXPECT_EQ(after->types.types[after->track->type[1]].name,
              before.types.types[before.track->type[1]].name);
    EXPECT_EQ(read->rows[i].stored->ReadOutline().value().lanes[0].size(),
              before.index.Outline(0).size());
  }
}

TEST(StoredRows, CannotClaimMoreEventsThanTheFileHasBytesFor) {
  RowSet made = TrainingRows();
  made.rows[0].facts.lane_sizes[0] = 200'000;
  EXPECT_EQ(OpenRows(Opened(Written(std::bind_front(EncodeRows, std::cref(made))))), nullptr);
}

// The checksums are those of the changed bytes, as a faulty writer would leave them.
TEST(StoredRows, AreRefusedOrSafeToDrawWhateverTheirBytes) {
  const RowSet made = TrainingRows();
  std::mt19937 random(2);
  const auto now_and_then = [&](std::string_view bytes) {
    return random() % 4 == 0 ? Mutated(std::string(bytes), random) : std::string(bytes);
  };
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    const auto read = OpenRows(Opened(Written([&](const AddPart& add) {
      return now_and_then(EncodeRows(made, [&](auto part) { return add(now_and_then(part)); }));
    })));
    if (read == nullptr) continue;
    for (const TrackRow& row : read->rows) {
      const auto [begin, end] = row.facts.extent;
      const auto check = [&](const std::vector<Slice>& slices, const RowTypes& types) {
        for (const Slice& slice : slices) {
          ASSERT_LE(uint64_t{slice.x} + slice.width, 100);
          ASSERT_LT(slice.type, types.labels.size());
          ASSERT_LE(slice.first + slice.count, row.facts.lane_sizes[0]);
        }
      };
      if (const auto outline = row.stored->ReadOutline()) {
        check(DrawOutline(outline->lanes[0], begin, end + 1.0, 100), outline->types);
      }
      const std::optional<RowTypes> types = row.stored->ReadTypes();
      const auto events = types ? row.stored->ReadEvents(*types) : nullptr;
      if (events != nullptr) check(events->index.Draw(0, begin, end, 100), *types);
      refused += events == nullptr;
    }
  }
  EXPECT_GT(refused, 100);
}

}  // namespace
}  // namespace fleetprof::stored

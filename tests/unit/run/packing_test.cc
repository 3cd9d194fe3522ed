#include "run/packing.h"

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "store/unpack.h"
#include "support/status_matchers.h"

namespace fleetprof::run {
namespace {

using Json = nlohmann::ordered_json;

absl::StatusOr<PackedTrace> Pack(std::string_view json, std::optional<Place> place = Place{3, 8}) {
  return PackTrace(MemorySource({&json, 1}), place, "a \"host\"");
}

std::string Unpacked(const PackedTrace& trace) {
  std::vector<std::string_view> parts;
  for (const auto& piece : trace.gzip) parts.push_back(*piece);
  const MemorySource source(parts);
  const auto unpacker = Unpacker::Of(source).value();
  std::string text(32 << 20, '\0');
  text.resize(unpacker->Read(text).value());
  EXPECT_FALSE(unpacker->is_cut());
  return text;
}

TEST(Packing, TheRankAndTheHostGoFirst) {
  const PackedTrace trace = Pack(R"( {"traceEvents": [{"cat": "cpu_op"}]} )").value();
  EXPECT_EQ(Json::parse(Unpacked(trace)),
            Json::parse(R"({"distributedInfo": {"rank": 3, "world_size": 8},
                            "host_name": "a \"host\"", "traceEvents": [{"cat": "cpu_op"}]})"));
  EXPECT_EQ(trace.rank, 3);
  EXPECT_FALSE(trace.is_idle);
}

TEST(Packing, WhatKinetoStatesAtEitherEndOfALargeFileStands) {
  std::string events = R"("traceEvents": [{})";
  for (int i = 0; events.size() < (10 << 20); ++i) events += fmt::format(R"(,{{"ts": {}}})", i);
  const std::string info = R"("distributedInfo": {"backend": "x", "rank": 5, "world_size": 6})";
  for (const std::string& json : {fmt::format(R"({{"host_name": "h", {}, {}]}})", info, events),
                                  fmt::format(R"({{"host_name": "h", {}], {}}})", events, info)}) {
    const PackedTrace trace = Pack(json).value();
    EXPECT_TRUE(Unpacked(trace) == json);
    EXPECT_EQ(trace.rank, 5);
  }
}

TEST(Packing, AnUnknownRankIsNotMadeUp) {
  const std::string json = R"({"host_name": "h", "traceEvents": [{"args": {"rank": 2}}]})";
  const PackedTrace trace = Pack(json, std::nullopt).value();
  EXPECT_EQ(Unpacked(trace), json);
  EXPECT_EQ(trace.rank, std::nullopt);
}

TEST(Packing, BookkeepingGivesTheWindowAndIsNoWork) {
  const PackedTrace trace = Pack(R"({"baseTimeNanoseconds": 1000000, "traceEvents": [
      {"cat": "Trace", "ts": 1}, {"name": "process_sort_index", "ts": 20.5},
      {"name": "Record Window End", "pid": "", "ts": 50.25}]})")
                                .value();
  EXPECT_TRUE(trace.is_idle);
  EXPECT_EQ(trace.start_ns, 1'020'000);
  EXPECT_EQ(trace.stop_ns, 1'050'000);
}

TEST(Packing, WhatIsNoWholeTraceIsRefused) {
  for (const char* text : {"", "  ", "{}", R"(["traceEvents"])", R"({"traceEvents": [{"ts": 1)"}) {
    EXPECT_THAT(Pack(text), test::FailsWith(absl::StatusCode::kDataLoss, "not a whole trace"));
  }
}

}  // namespace
}  // namespace fleetprof::run

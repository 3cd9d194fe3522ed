#include <gmock/gmock.h>

#include "support/fill_table.h"

namespace fleetprof {
namespace {

using namespace test;
using testing::ElementsAre;
using testing::HasSubstr;

// What an allocator of 10,000 bytes on a TPU records.
Stats Event(int64_t heap, int64_t address, Stats block = {}) {
  block.insert(block.end(), {{"index_on_host", 2},
                             {"bytes_allocated", heap},
                             {"bytes_reserved", 500},
                             {"bytes_available", 9500 - heap},
                             {"addr", address}});
  return block;
}

Stats Block(int64_t bytes, const std::string& op) {
  return {{"allocation_bytes", bytes}, {"tf_op", op}, {"data_type", 14}, {"shape", "(null)"}};
}

class MemoryTablesTest : public testing::Test {
 protected:
  // 1000 bytes are older than the capture. Releases come on a thread whose clock begins later.
  MemoryTablesTest() {
    LineBuilder& callbacks = hosts["a"].Thread("callbacks");
    callbacks.timestamp_ns = 1'000'000;
    callbacks.Add("MemoryDeallocation", 0, 0, Event(1100, 0xa0));
    hosts["a"]
        .Thread("python")
        .Add("train", 0, 2 * kMs, {{"step_num", 4}})
        .Add("MemoryAllocation", 100 * kUs, 0, Event(1100, 0xa0, Block(100, "dense")))
        .Add("MemoryAllocation", 200 * kUs, 0, Event(1200, 0xb0, Block(100, "dense")))
        .Add("train", 2 * kMs, 2 * kMs, {{"step_num", 5}})
        .Add("MemoryAllocation", 3 * kMs, 0, Event(1150, 0xa0, Block(50, "tanh")));
  }

  Hosts hosts;
};

TEST_F(MemoryTablesTest, AReleaseTakesItsSizeAndOpFromItsAllocation) {
  EXPECT_THAT(
      Lines(Fill(hosts, "memory"),
            {"start_ms", "step", "event", "block_bytes", "used_bytes", "address", "op"}),
      ElementsAre("0.1,4,allocate,100,1600,0xa0,dense", "0.2,4,allocate,100,1700,0xb0,dense",
                  "1,4,release,100,1600,0xa0,dense", "3,5,allocate,50,1650,0xa0,tanh"));
}

// The events fill several chunks of the file, which are searched at once.
TEST(MemoryOutline, ThePeakIsTheFirstOfTheHighest) {
  XSpaceBuilder space;
  LineBuilder& line = space.Thread("python");
  for (int64_t i = 0; i < 60'000; ++i) {
    line.Add("MemoryAllocation", i * kUs, 0,
             {{"index_on_host", i}, {"bytes_allocated", i > 25'000 ? i % 1000 : 5}});
  }
  const LoadedJob job = Session::FromBytes({{"a", space.Bytes()}}).job();
  const MemoryOutline::Peak peak = job.summaries.at(0).memory.peak.value();
  EXPECT_EQ(std::pair(peak.allocator, peak.bytes), std::pair(std::string("device 25999"), 999L));
}

TEST_F(MemoryTablesTest, ThePeakIsSplitIntoAllItsParts) {
  EXPECT_THAT(Lines(Fill(hosts, "allocators"), {"allocator", "capacity_bytes", "peak_bytes", "step",
                                                "lifetime_peak_bytes", "allocations", "releases"}),
              ElementsAre("device 2,10000,1700,4,,3,1"));
  EXPECT_THAT(
      Lines(Fill(hosts, "memory_peak"), {"origin", "total_bytes", "count", "type", "shape"}),
      ElementsAre("before capture,1000,,,", "reserved,500,,,", "in capture,200,2,bfloat16,"));
}

TEST_F(MemoryTablesTest, ThePeakOfSomeStepsHoldsBlocksFromEarlierOnes) {
  const Selection last_step{.steps = StepRange{5, 5}};
  EXPECT_THAT(Lines(Fill(hosts, "memory", last_step), {"op"}), ElementsAre("tanh"));
  EXPECT_THAT(Lines(Fill(hosts, "memory_peak", last_step), {"total_bytes", "op"}),
              ElementsAre("1000,", "500,", "100,dense", "50,tanh"));
}

TEST(MemoryTables, ImpossibleSizesLeaveFiguresAbsent) {
  Hosts hosts;
  LineBuilder& thread = hosts["a"].Thread("python");
  for (int64_t i = 1; i <= 9; ++i) {
    thread.Add("MemoryAllocation", i, 0, Event(100, i, Block(int64_t{1} << 60, "huge")));
  }
  thread.Add("MemoryAllocation", 10, 0, {{"bytes_allocated", INT64_MAX}, {"bytes_reserved", 1}});
  const auto peak = Fill(hosts, "memory_peak");
  EXPECT_THAT(Lines(peak, {"origin", "total_bytes", "count"}),
              ElementsAre("before capture,,", "reserved,500,", "in capture,,9"));
  EXPECT_THAT(peak->notes, ElementsAre(HasSubstr("do not add up")));
  EXPECT_THAT(Lines(Fill(hosts, "allocators"), {"allocator", "peak_bytes"}),
              ElementsAre("device 2,600", "unnamed,"));
}

TEST(MemoryTables, ASubprocessHasItsOwnAllocators) {
  Hosts hosts;
  hosts["a"].Thread("python").Add("MemoryAllocation", 0, 0, Event(100, 1));
  hosts["a"].Plane("/host:CPU [77]").Line("python").Add("MemoryAllocation", 0, 0, Event(200, 1));
  EXPECT_THAT(Lines(Fill(hosts, "allocators"), {"allocator", "heap_bytes"}),
              ElementsAre("device 2,100", "device 2 [77],200"));
}

}  // namespace
}  // namespace fleetprof

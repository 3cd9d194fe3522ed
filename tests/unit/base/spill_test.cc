#include "base/spill.h"

#include <gmock/gmock.h>
#include <sanitizer/asan_interface.h>

#include <filesystem>
#include <numeric>
#include <random>

#include "base/parallel.h"
#include "base/size.h"
#include "base/spill_file.h"
#include "support/scoped_memory_limit.h"
#include "support/temp_dir.h"

namespace fleetprof {
namespace {

TEST(ParseSize, TellsPowersOfTenFromPowersOfTwo) {
  EXPECT_EQ(ParseSize("2G").value(), 2'000'000'000);
  EXPECT_EQ(ParseSize("1.5 GiB").value(), 3 << 29);
  EXPECT_EQ(ParseSize("5000000").value(), 5'000'000);
}

TEST(SpillFile, BlocksKeepTheirBytesWhileOthersComeAndGo) {
  const test::TempDir dir;
  const auto file = SpillFile::Create({"/dev/null/nowhere", dir.location().text()}, 1 << 30);
  ASSERT_NE(file, nullptr);
  EXPECT_TRUE(std::filesystem::is_empty(dir.location().text()));
  EXPECT_FALSE(file->Holds(&dir));
  EXPECT_EQ(file->Allocate(SIZE_MAX), nullptr);

  ConcurrentFor(3, 3, [&](size_t seed) {
    std::mt19937 random(seed);
    std::vector<std::pair<std::string_view, std::string>> held(8);
    for (int round = 0; round < 200; ++round) {
      auto& [block, expected] = held[random() % held.size()];
      ASSERT_TRUE(block == expected);
      if (block.data() != nullptr) file->Release(const_cast<char*>(block.data()));
      expected.assign(random() % (size_t{1} << random() % 23),
                      static_cast<char>(1 + random() % 99));
      char* const bytes = static_cast<char*>(file->Allocate(expected.size()));
      ASSERT_TRUE(file->Holds(bytes));
      ASSERT_EQ(reinterpret_cast<uintptr_t>(bytes) % alignof(std::max_align_t), 0);
      block = {bytes, expected.copy(bytes, expected.size())};
      if (round % 20 == 0) file->LeaveMemory();
    }
  });
}

TEST(SpillVector, MovesToTheFileWhenItWouldTakeHalfOfTheLimit) {
  const test::ScopedMemoryLimit limit(uint64_t{8} << 30);
  SpillVector<uint32_t> values(1000);
  std::iota(values.begin(), values.end(), 0);
  const SpillVector<uint32_t> expected = values;
  EXPECT_FALSE(IsSpilled(values.data()));
  {
    const test::ScopedMemoryLimit lower(8 << 20);
    values.reserve(1 << 20);
  }
  EXPECT_TRUE(IsSpilled(values.data()));
  EXPECT_EQ(values, expected);
  values.shrink_to_fit();
  EXPECT_FALSE(IsSpilled(values.data()));
  EXPECT_EQ(values, expected);
}

TEST(SpillVector, GrowsInTheFileOnSeveralThreads) {
  const test::ScopedMemoryLimit limit(1);
  ConcurrentFor(3, 3, [](size_t thread) {
    const auto text_of = [&](size_t i) { return SpillString(20 + i % 300, "abc"[thread]); };
    SpillVector<SpillString> texts;
    for (size_t i = 0; i < 50'000; ++i) texts.push_back(text_of(i));
    ASSERT_TRUE(IsSpilled(texts.data()));
    for (size_t i = 0; i < texts.size(); ++i) {
      ASSERT_TRUE(IsSpilled(texts[i].data()) && texts[i] == text_of(i));
    }
  });
}

#if __has_feature(address_sanitizer)
TEST(SpillFile, ShowsAddressSanitizerWhichBytesAreInUse) {
  const test::TempDir dir;
  const auto file = SpillFile::Create({dir.location().text()}, 1 << 30);
  for (const size_t size : {size_t{48}, size_t{48}, size_t{1001}, size_t{3} << 20}) {
    char* const block = static_cast<char*>(file->Allocate(size));
    void* const neighbour = file->Allocate(size);
    EXPECT_EQ(__asan_region_is_poisoned(block, size), nullptr);
    EXPECT_TRUE(__asan_address_is_poisoned(block - 1));
    EXPECT_TRUE(__asan_address_is_poisoned(block + size));
    file->Release(neighbour);
    file->Release(block);
    EXPECT_TRUE(__asan_address_is_poisoned(block));
  }
}
#endif

}  // namespace
}  // namespace fleetprof

#include "base/memory_limit.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <random>

#include "base/parallel.h"
#include "base/size.h"
#include "base/spill_file.h"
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

}  // namespace
}  // namespace fleetprof

#include "base/result_cache.h"

#include <gtest/gtest.h>

#include <atomic>
#include <thread>
#include <vector>

namespace fleetprof {
namespace {

class ResultCacheTest : public testing::Test {
 protected:
  // A result costs its value.
  int Get(const std::string& name, const std::string& version, int value) {
    const auto make = [&] {
      ++made;
      return value;
    };
    return *cache.Get<int>(name, version, make, std::identity());
  }

  ResultCache cache{10};
  std::atomic<int> made = 0;
};

TEST_F(ResultCacheTest, ANewVersionReplacesTheOld) {
  EXPECT_EQ(Get("a", "1", 1), 1);
  EXPECT_EQ(Get("a", "1", 2), 1);
  EXPECT_EQ(Get("a", "2", 3), 3);
}

TEST_F(ResultCacheTest, DropsTheLeastRecentlyUsedButKeepsTheLastWhateverItsSize) {
  Get("a", "", 4);
  Get("b", "", 4);
  Get("a", "", 0);
  Get("c", "", 4);
  EXPECT_EQ(Get("a", "", 0), 4);
  EXPECT_EQ(Get("b", "", 99), 99);
  EXPECT_EQ(Get("b", "", 0), 99);
}

TEST_F(ResultCacheTest, TypesShareTheBudgetAndEachKeepsItsLast) {
  const auto get_other = [&](long value) {
    return *cache.Get<long>("a", "", [=] { return value; }, std::identity());
  };
  Get("a", "", 2);
  EXPECT_EQ(get_other(1000), 1000);
  Get("b", "", 2);
  Get("c", "", 2);
  EXPECT_EQ(get_other(0), 1000);
  EXPECT_EQ(Get("b", "", 0), 2);
  EXPECT_EQ(Get("a", "", 0), 0);
}

TEST_F(ResultCacheTest, CallersAtOneTimeShareOneMaking) {
  std::vector<std::jthread> callers;
  callers.reserve(8);
  for (int i = 0; i < 8; ++i) callers.emplace_back([this] { EXPECT_EQ(Get("a", "", 5), 5); });
  callers.clear();
  EXPECT_EQ(made, 1);
}

TEST_F(ResultCacheTest, AFailureIsNotKept) {
  EXPECT_THROW(cache.Get<int>(
                   "a", "", []() -> int { throw std::bad_alloc(); }, std::identity()),
               std::bad_alloc);
  EXPECT_EQ(Get("a", "", 1), 1);
}

}  // namespace
}  // namespace fleetprof

#include "base/parallel.h"

#include <gmock/gmock.h>

#include <stdexcept>
#include <thread>

namespace fleetprof {
namespace {

TEST(ParallelFor, NestedLoopsFromSeveralThreadsVisitEachIndexOnce) {
  std::vector<int> visits(3 * 40 * 50);
  {
    std::vector<std::jthread> callers;
    callers.reserve(3);
    for (size_t caller = 0; caller < 3; ++caller) {
      callers.emplace_back([&, caller] {
        ParallelFor(40, [&](size_t i) {
          ParallelFor(50, [&](size_t j) { ++visits[(caller * 40 + i) * 50 + j]; });
        });
      });
    }
  }
  EXPECT_THAT(visits, testing::Each(1));
}

TEST(ParallelFor, RethrowsOnTheCaller) {
  const auto body = [](size_t i) {
    if (i == 7) throw std::runtime_error("seven");
  };
  EXPECT_THROW(ParallelFor(20, body), std::runtime_error);
}

}  // namespace
}  // namespace fleetprof

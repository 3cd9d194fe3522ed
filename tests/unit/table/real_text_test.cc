#include "table/real_text.h"

#include <fmt/core.h>
#include <gtest/gtest.h>

#include <cmath>
#include <random>

namespace fleetprof {
namespace {

void ExpectAsPrintf(double number) {
  for (const double near : {number, std::nextafter(number, 0), -std::nextafter(number, 1e300)}) {
    ByteBuffer out;
    AppendRounded(near, out);
    ASSERT_EQ(out.view(), fmt::format("{:.13g}", near));
  }
}

TEST(RealText, IsWhatPrintfGives) {
  std::mt19937_64 random(1);
  for (int exponent = -8; exponent < 17; ++exponent) {
    const double scale = std::pow(10.0, exponent);
    for (const double edge : {1.0, 1.0000000000005, 9.9999999999995, 9.99999999999949}) {
      ExpectAsPrintf(edge * scale);
    }
    for (int i = 0; i < 1000; ++i) {
      ExpectAsPrintf(std::uniform_real_distribution(1.0, 10.0)(random) * scale);
      // Halfway between two results, as times in picoseconds often are.
      ExpectAsPrintf(static_cast<double>(random() % 10'000'000'000'000 * 10 + 5) / 1e13 * scale);
    }
  }
}

}  // namespace
}  // namespace fleetprof

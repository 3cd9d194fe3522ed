#include "store/digests.h"

#include <gtest/gtest.h>

#include <array>

namespace fleetprof {
namespace {

TEST(Digests, MatchThePublishedValuesAcrossParts) {
  const MemorySource digits(std::array<std::string_view, 4>{"1234", "", "5", "6789"});
  EXPECT_EQ(Crc32cOf(digits).value(), 0xE3069283);
  EXPECT_EQ(Crc32c("56789", Crc32c("1234")), 0xE3069283);
  EXPECT_EQ(EncodeCrc32c(0xE3069283), "4waSgw==");
  EXPECT_EQ(DecodeCrc32c("4waSgw=="), 0xE3069283);
  EXPECT_EQ(DecodeCrc32c("4waS"), std::nullopt);
  EXPECT_EQ(ToHex(Md5Of(digits).value()), "25f9e794323b453885f5181f1b624d0b");
}

}  // namespace
}  // namespace fleetprof

#include "base/in_order.h"

#include <gmock/gmock.h>

#include <stdexcept>

namespace fleetprof {
namespace {

// Each block gives `pieces` of `bytes` each, made of its number.
absl::Status MakeBlocks(size_t pieces, size_t bytes, const PieceSink<std::string>& sink,
                        const std::function<absl::Status(size_t)>& before = {}) {
  const auto make = [&](size_t block, const PieceSink<std::string>& give) {
    if (before) FP_RETURN_IF_ERROR(before(block));
    for (size_t i = 0; i < pieces; ++i) {
      FP_RETURN_IF_ERROR(give(std::string(bytes, static_cast<char>('a' + block))));
    }
    return absl::OkStatus();
  };
  return MakeInOrder<std::string>(8, [&] { return make; }, sink);
}

TEST(MakeInOrder, PiecesComeInOrderAlsoWhenABlockMustWait) {
  for (const size_t bytes : {1, 7'000'000}) {
    std::string order;
    const auto note = [&](const std::string& piece) {
      order += piece[0];
      return absl::OkStatus();
    };
    EXPECT_TRUE(MakeBlocks(3, bytes, note).ok());
    EXPECT_EQ(order, "aaabbbcccdddeeefffggghhh");
  }
}

TEST(MakeInOrder, NothingFollowsAFailure) {
  std::string order;
  const auto take_two = [&](const std::string& piece) {
    order += piece;
    return order.size() < 3 ? absl::OkStatus() : absl::DataLossError("full");
  };
  EXPECT_EQ(MakeBlocks(1, 1, take_two), absl::DataLossError("full"));
  EXPECT_EQ(order, "abc");

  const auto refuse_later = [](const std::string& piece) {
    EXPECT_LT(piece, "d");
    return absl::OkStatus();
  };
  const auto fail = [](size_t block) {
    return block == 3 ? absl::AbortedError("changed") : absl::OkStatus();
  };
  EXPECT_EQ(MakeBlocks(1, 1, refuse_later, fail), absl::AbortedError("changed"));
  const auto raise = [](size_t block) {
    return block == 3 ? throw std::length_error("") : absl::OkStatus();
  };
  EXPECT_THROW(MakeBlocks(1, 1, refuse_later, raise).IgnoreError(), std::length_error);
}

}  // namespace
}  // namespace fleetprof

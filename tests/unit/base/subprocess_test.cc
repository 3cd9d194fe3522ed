#include "base/subprocess.h"

#include <gmock/gmock.h>
#include <poll.h>

#include <array>

namespace fleetprof {
namespace {

TEST(Subprocess, PassesInputOfAnySizeAndReturnsTheStatus) {
  const std::string input(1 << 20, 'x');
  const auto result =
      RunSubprocess({.arguments = {"sh", "-c", "cat; echo no >&2; exit 3"}, .input = input});
  ASSERT_TRUE(result.ok());
  EXPECT_EQ(result->out, input);
  EXPECT_EQ(result->err, "no\n");
  EXPECT_EQ(result->exit_status, 3);
}

TEST(Subprocess, TellsWhyItDidNotFinish) {
  const std::vector<std::string> endless = {"sleep", "1000"};
  EXPECT_TRUE(absl::IsNotFound(RunSubprocess({.arguments = {"no-such-program"}}).status()));
  EXPECT_TRUE(absl::IsCancelled(
      RunSubprocess({.arguments = endless, .cancelled = [] { return true; }}).status()));
  EXPECT_TRUE(absl::IsDeadlineExceeded(
      RunSubprocess({.arguments = endless, .timeout = std::chrono::milliseconds(1)}).status()));
}

TEST(Subprocess, AContainedChildTakesItsDescendantsWithIt) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const UniqueFd read_end(ends[0]);
  {
    const UniqueFd write_end(ends[1]);
    const auto result = RunSubprocess(
        {.arguments = {"sh", "-c", "sleep 1000 &"}, .output_fd = ends[1], .contained = true});
    ASSERT_TRUE(result.ok());
  }
  // The pipe closes only when the sleeper has gone.
  pollfd closing{read_end.get(), POLLIN, 0};
  ASSERT_EQ(poll(&closing, 1, 60'000), 1);
  EXPECT_TRUE(closing.revents & POLLHUP);
}

}  // namespace
}  // namespace fleetprof

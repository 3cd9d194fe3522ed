#include "store/json_depth.h"

#include "support/status_matchers.h"

namespace fleetprof {
namespace {

TEST(JsonDepth, CountsOnlyOpenBracketsOutsideText) {
  const std::string open(128, '[');
  EXPECT_OK(CheckJsonDepth("it", open + "][][]"));
  EXPECT_OK(CheckJsonDepth("it", open + R"("[\"{")"));
  for (const char* more : {"{", R"("]\\",[)"}) {
    EXPECT_THAT(CheckJsonDepth("it", open + more),
                test::FailsWith(absl::StatusCode::kInvalidArgument, "it nests over 128 deep"));
  }
}

}  // namespace
}  // namespace fleetprof

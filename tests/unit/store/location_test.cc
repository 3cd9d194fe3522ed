#include "store/location.h"

#include <cstdlib>
#include <filesystem>

#include "support/status_matchers.h"

namespace fleetprof {
namespace {

std::string Parsed(std::string_view text) { return Location::Parse(text).value().text(); }

TEST(Location, ReadsPathsAsTyped) {
  setenv("HOME", "/home/someone", 1);
  EXPECT_EQ(Parsed("~/logs//run/./"), "/home/someone/logs/run");
  EXPECT_EQ(Parsed("FILE:///logs/"), "/logs");
  EXPECT_EQ(Parsed("/"), "/");
  EXPECT_EQ(Parsed("logs"), (std::filesystem::current_path() / "logs").string());
}

TEST(Location, RefusesOtherSchemesWithAWayRound) {
  EXPECT_THAT(Location::Parse("hdfs://name/logs"),
              test::FailsWith(absl::StatusCode::kInvalidArgument, "Mount it"));
}

TEST(Location, MovesUpAndDown) {
  const Location root;
  const Location file = root.Child("a").Child("b/c");
  EXPECT_EQ(file.text(), "/a/b/c");
  EXPECT_EQ(file.Name(), "c");
  EXPECT_EQ(file.RelativeTo(root), "a/b/c");
  EXPECT_EQ(file.RelativeTo(file.Parent()), "c");
  EXPECT_EQ(file.Parent().Parent().Parent(), root);
  EXPECT_EQ(root.Parent(), root);
}

}  // namespace
}  // namespace fleetprof

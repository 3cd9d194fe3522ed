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

TEST(Location, ABucketsKeysAreTakenAsTheyAre) {
  const Location object = Location::Parse("GS://my-bucket/a//../b c/").value();
  EXPECT_EQ(object.text(), "gs://my-bucket/a//../b c");
  EXPECT_EQ(object.scheme(), Location::Scheme::kGcs);
  EXPECT_EQ(object.bucket(), "my-bucket");
  EXPECT_EQ(object.key(), "a//../b c");
  const Location bucket = object.WithKey("");
  EXPECT_EQ(bucket.Parent(), bucket);
  EXPECT_EQ(bucket.Child("run1").Parent(), bucket);
  EXPECT_TRUE(object.IsWithin(bucket));
  EXPECT_FALSE(bucket.Child("run10").IsWithin(bucket.Child("run1")));
  for (const char* text : {"s3://", "gs:///a", "s3://a@b/c", "gs://../a"}) {
    EXPECT_THAT(Location::Parse(text),
                test::FailsWith(absl::StatusCode::kInvalidArgument, "BUCKET"));
  }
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

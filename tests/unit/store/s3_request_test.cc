#include <gmock/gmock.h>

#include "store/s3/signature.h"

namespace fleetprof::s3 {
namespace {

using testing::Contains;
using testing::Pair;

TEST(S3Address, AmazonHasTheBucketInTheHostName) {
  const Addressing amazon;
  EXPECT_EQ(amazon.Of("logs", "a b/c", "eu-west-1").Url(),
            "https://logs.s3.eu-west-1.amazonaws.com/a%20b/c");
  EXPECT_EQ(amazon.Of("logs", "", "cn-north-1").Url(),
            "https://logs.s3.cn-north-1.amazonaws.com.cn/");
}

TEST(S3Address, ANameThatIsNoHostLabelGoesInThePath) {
  const Addressing amazon;
  EXPECT_EQ(amazon.Of("my.logs", "k", "us-east-1").Url(),
            "https://s3.us-east-1.amazonaws.com/my.logs/k");
  EXPECT_EQ(amazon.Of("My_Logs", "", "us-east-1").Url(),
            "https://s3.us-east-1.amazonaws.com/My_Logs");
}

TEST(S3Address, AnotherServerHasTheBucketInThePathUnlessToldOtherwise) {
  Addressing other{.endpoint = Address::Parse("HTTP://store.test:9000/s3/").value()};
  EXPECT_EQ(other.Of("logs", "k", "any").Url(), "http://store.test:9000/s3/logs/k");
  other.style = "virtual";
  EXPECT_EQ(other.Of("logs", "k", "any").Url(), "http://logs.store.test:9000/s3/k");
}

TEST(S3Address, ARegionCannotLeadToAnotherHost) {
  EXPECT_TRUE(IsRegionName("us-gov-west-1"));
  EXPECT_FALSE(IsRegionName("other.test/"));
  EXPECT_FALSE(IsRegionName(""));
}

// The expected value is what botocore 1.45 makes of the same request.
TEST(S3Signature, EqualsThatOfAmazonsClient) {
  const HttpRequest request =
      Sign({.method = "PUT",
            .address = Addressing().Of("logs", "a b/c+=%é", "eu-west-1"),
            .query = {{"uploadId", "x/y+z"}, {"partNumber", "2"}},
            .headers = {{"if-none-match", "*"}},
            .body = "body"},
           {"KEY", "secret", "to/ken"}, "s3", "eu-west-1",
           absl::FromCivil(absl::CivilSecond(2026, 1, 2, 3, 4, 5), absl::UTCTimeZone()));
  EXPECT_THAT(
      request.headers,
      Contains(Pair(
          "authorization",
          "AWS4-HMAC-SHA256 Credential=KEY/20260102/eu-west-1/s3/aws4_request, "
          "SignedHeaders=host;if-none-match;x-amz-content-sha256;x-amz-date;x-amz-security-token, "
          "Signature=97572349939f17ba59af0f17cbe42505260690aaef68f55a4f1577a2bd1f8d21")));
}

}  // namespace
}  // namespace fleetprof::s3

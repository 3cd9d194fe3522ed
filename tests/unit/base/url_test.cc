#include "base/url.h"

#include <gtest/gtest.h>

namespace fleetprof {
namespace {

TEST(Url, ANameThatOnlyStartsLikeLoopbackIsNone) {
  for (const char* host : {"localhost", "localhost:80", "127.1.2.3:9000", "[::1]", "[::1]:80"}) {
    EXPECT_TRUE(NamesLoopback(host)) << host;
  }
  for (const char* host : {"", "127.store.test", "127.0.0.1.test:80", "localhost.test", "[::2]"}) {
    EXPECT_FALSE(NamesLoopback(host)) << host;
  }
}

}  // namespace
}  // namespace fleetprof

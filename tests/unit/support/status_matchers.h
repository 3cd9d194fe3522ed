#pragma once

#include <gmock/gmock.h>

#include "base/status.h"

namespace fleetprof::test {

inline const absl::Status& StatusOf(const absl::Status& status) { return status; }

template <typename T>
const absl::Status& StatusOf(const absl::StatusOr<T>& result) {
  return result.status();
}

// Matches a Status or StatusOr with this code whose message contains `text`.
MATCHER_P2(FailsWith, code, text, "") {
  *result_listener << StatusOf(arg);
  return StatusOf(arg).code() == code && MessageOf(StatusOf(arg)).find(text) != std::string::npos;
}

}  // namespace fleetprof::test

#define ASSERT_OK(expression) ASSERT_EQ(::fleetprof::test::StatusOf(expression), absl::OkStatus())
#define EXPECT_OK(expression) EXPECT_EQ(::fleetprof::test::StatusOf(expression), absl::OkStatus())

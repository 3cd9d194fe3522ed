#include "run/window_plan.h"

#include <gmock/gmock.h>

#include "proto/profiler_service.pb.h"
#include "support/status_matchers.h"

namespace fleetprof::run {
namespace {

using namespace std::chrono_literals;
using testing::HasSubstr;

constexpr Clock::time_point kNow(1000s);

proto::ProfileRequest RequestAt(Clock::time_point start) {
  proto::ProfileRequest request;
  request.mutable_opts()->set_start_timestamp_ns(start.time_since_epoch() / 1ns);
  request.mutable_opts()->set_duration_ms(2000);
  request.mutable_opts()->set_device_tracer_level(1);
  return request;
}

TEST(WindowPlan, AStartWithEnoughNoticeStands) {
  proto::ProfileRequest request = RequestAt(kNow + NoticeFor(3s));
  request.set_handover_ms(4000);
  (*request.mutable_opts()->mutable_advanced_configuration())["gpu_buffer_mb"].set_int64_value(512);
  const WindowPlan plan = PlanWindow(request, 3s, kNow).value();
  EXPECT_EQ(plan.start, plan.wanted_start);
  EXPECT_EQ(plan.warm_from, plan.start - 3s);
  EXPECT_LT(plan.give_up, plan.stop + 4s);
  EXPECT_EQ(plan.settings,
            "ACTIVITIES_DURATION_MSECS=2000\nACTIVITIES_MAX_GPU_BUFFER_SIZE_MB=512\n"
            "ACTIVITIES_WARMUP_PERIOD_SECS=3\nPROFILE_REPORT_INPUT_SHAPES=false\n"
            "PROFILE_START_TIME=1005500\nPROFILE_WITH_STACK=false\n");
}

TEST(WindowPlan, OneWithTooLittleIsPutOff) {
  for (const Clock::time_point start : {Clock::time_point(), kNow + 2s}) {
    const WindowPlan plan = PlanWindow(RequestAt(start), 1s, kNow).value();
    EXPECT_EQ(plan.start, kNow + NoticeFor(1s));
    EXPECT_EQ(plan.wanted_start, std::max(start, kNow));
    EXPECT_THAT(plan.settings, HasSubstr("PROFILE_START_TIME=1003500\n"));
  }
}

TEST(WindowPlan, NoRequestTiesTheJobUpOrWritesASettingOfItsOwn) {
  constexpr auto kInvalid = absl::StatusCode::kInvalidArgument;
  EXPECT_THAT(PlanWindow(RequestAt(kNow + 1h), 1s, kNow), test::FailsWith(kInvalid, "ahead"));
  for (const char* name : {"ACTIVITIES_LOG_FILE", "record_shapes", "gpu_buffer_mb"}) {
    proto::ProfileRequest request = RequestAt(kNow);
    (*request.mutable_opts()->mutable_advanced_configuration())[name].set_string_value("1\nA=b");
    EXPECT_THAT(PlanWindow(request, 1s, kNow), test::FailsWith(kInvalid, name));
  }
}

}  // namespace
}  // namespace fleetprof::run

#include "run/window_plan.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "proto/profiler_service.pb.h"

namespace fleetprof::run {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using Settings = std::map<std::string_view, std::string>;

// Kineto's profiler thread looks this often for settings that have come.
constexpr auto kKinetoTick = 1s;
// For a request that is slow to arrive, or a poll that is late.
constexpr auto kNoticeMargin = 500ms;

constexpr std::string_view kShapesKey = "PROFILE_REPORT_INPUT_SHAPES";

absl::Status ApplyOption(const std::string& name, const proto::ProfileOptions::AdvancedValue& value,
                         Settings& settings) {
  if (name == "record_shapes" && value.has_bool_value()) {
    settings[kShapesKey] = fmt::format("{}", value.bool_value());
    return absl::OkStatus();
  }
  // Some releases hold the size in bytes in 32 bits.
  constexpr int kLargestBufferMb = 2047;
  if (name == "gpu_buffer_mb" && value.int64_value() > 0 &&
      value.int64_value() <= kLargestBufferMb) {
    settings["ACTIVITIES_MAX_GPU_BUFFER_SIZE_MB"] = std::to_string(value.int64_value());
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(
      fmt::format("the option {} does not suit PyTorch, which takes record_shapes "
                  "(true or false) and gpu_buffer_mb (1 to {})",
                  name.substr(0, 80), kLargestBufferMb));
}

absl::StatusOr<Settings> WhatToRecord(const proto::ProfileOptions& options) {
  Settings settings = {
      {kShapesKey, fmt::format("{}", options.host_tracer_level() >= 2)},
      {"PROFILE_WITH_STACK", fmt::format("{}", options.python_tracer_level() > 0)}};
  if (options.device_tracer_level() == 0) {
    settings["ACTIVITY_TYPES"] = "cpu_op,user_annotation,python_function";
  }
  for (const auto& [name, value] : options.advanced_configuration()) {
    FP_RETURN_IF_ERROR(ApplyOption(name, value, settings));
  }
  return settings;
}

}  // namespace

milliseconds NoticeFor(std::chrono::seconds warm_up) {
  return kPollInterval + kKinetoTick + warm_up + kNoticeMargin;
}

absl::StatusOr<WindowPlan> PlanWindow(const proto::ProfileRequest& request,
                                      std::chrono::seconds warm_up, Clock::time_point now) {
  const proto::ProfileOptions& options = request.opts();
  const uint64_t duration_ms = options.duration_ms();
  if (duration_ms == 0 || duration_ms > static_cast<uint64_t>(kLongestWindow / 1ms)) {
    return absl::InvalidArgumentError(fmt::format(
        "PyTorch cannot end a window early, so it needs a duration, of at most {} minutes",
        kLongestWindow.count()));
  }
  // Kineto would take no other request until then.
  const uint64_t latest_ns = (now + kLongestWindow).time_since_epoch() / 1ns;
  if (options.start_timestamp_ns() > latest_ns) {
    return absl::InvalidArgumentError(
        fmt::format("the start is more than {} minutes ahead", kLongestWindow.count()));
  }
  FP_ASSIGN_OR_RETURN(Settings settings, WhatToRecord(options));

  WindowPlan plan;
  plan.wanted_start =
      std::max(now, Clock::time_point(std::chrono::nanoseconds(options.start_timestamp_ns())));
  const Clock::time_point in_good_time = now + NoticeFor(warm_up);
  const bool too_soon = plan.wanted_start < in_good_time - kNoticeMargin;
  plan.start = std::chrono::round<milliseconds>(too_soon ? in_good_time : plan.wanted_start);
  plan.stop = plan.start + milliseconds(duration_ms);
  plan.warm_from = plan.start - warm_up;
  constexpr uint64_t kDayMs = 24h / 1ms;
  const milliseconds handover(request.handover_ms() == 0 ? kDayMs
                                                         : std::min(request.handover_ms(), kDayMs));
  plan.give_up = plan.stop + handover * 3 / 4;

  settings["PROFILE_START_TIME"] = std::to_string(plan.start.time_since_epoch() / 1ms);
  settings["ACTIVITIES_DURATION_MSECS"] = std::to_string(duration_ms);
  settings["ACTIVITIES_WARMUP_PERIOD_SECS"] = std::to_string(warm_up.count());
  for (const auto& [key, value] : settings) plan.settings += fmt::format("{}={}\n", key, value);
  return plan;
}

}  // namespace fleetprof::run

#include "cli/capture_request.h"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "capture/advanced_option.h"
#include "capture/rescue.h"
#include "cli/flag_values.h"

namespace fleetprof::cli {

std::vector<Flag> CaptureFlags::Flags() {
  std::vector<Flag> flags = {
      {"-l,--log-directory", "DIR", "Where the session is stored: a folder, gs:// or s3://",
       &log_directory, true},
      hosts.ListFlag(),
      hosts.FileFlag(),
      hosts.PortFlag(),
      {"-d,--duration", "TIME", "The window: 2000 (ms, the default) or 2s; 0 until Ctrl-C",
       Duration(&typed.duration)},
      {"--delay", "TIME", "Wait this long before the window", Duration(&typed.delay)},
      {"--timeout", "TIME", "Wait this long for traces after the window (default 10m)",
       PositiveDuration(&typed.timeout)},
      {"--connect-timeout", "TIME", "Start without hosts that take longer (default 5s)",
       PositiveDuration(&typed.connect_timeout)},
      {"--retries", "N", "More windows to try while every trace is empty (default 3)",
       IntegerIn(0, 1'000'000, &typed.retries)},
      {"--session-id", "NAME", "The session's folder (default session_<time>)",
       SessionName(&typed.session_name)},
      {"--host-tracer-level", "N", "0 off, 1 annotations, 2 also ops (default), 3 all",
       IntegerIn(0, 3, &typed.profile.host_tracer_level)},
      {"--device-tracer-level", "N", "0 off, 1 on (default)",
       IntegerIn(0, 1, &typed.profile.device_tracer_level)},
      {"--python-tracer-level", "N", "0 off (default), 1 every Python call",
       IntegerIn(0, 1, &typed.profile.python_tracer_level)},
      {"--option", "KEY=VALUE...", "Entries of advanced_configuration: bool, int or text",
       &options},
      {"-f,--framework", "jax|pytorch|tensorflow", "All are captured alike",
       OneOf({"jax", "pytorch", "tensorflow"}, &framework)},
      {"--json", "", "Print the result as JSON", &json},
  };
  std::ranges::move(route.Flags(), std::back_inserter(flags));
  return flags;
}

absl::StatusOr<CapturePlan> CaptureFlags::Plan() const {
  CapturePlan plan = typed;
  FP_ASSIGN_OR_RETURN(plan.log_directory, Location::Parse(log_directory));
  FP_ASSIGN_OR_RETURN(plan.hosts, hosts.Addresses());
  RemoveDuplicates(plan.hosts);
  FP_RETURN_IF_ERROR(route.Check(plan.hosts));
  // Scripts written for xprofiler always name a zone, and it let them pass anything.
  if (!extras.empty() && !route.ByName()) {
    return absl::InvalidArgumentError(fmt::format(
        "{} is not a flag of capture. Run 'fleetprof capture --help' for usage.", extras[0]));
  }
  if (route.ByName()) plan.log_directory = plan.log_directory.Child("tensorboard");
  if (!route.host_directory().empty()) plan.host_directory = route.host_directory();
  plan.rescue_directory = DefaultRescueDirectory();
  for (const std::string& text : options) {
    const auto option = ParseAdvancedOption(text);
    if (!option.ok()) return WithContext("--option", option.status());
    plan.profile.advanced_configuration[option->first] = option->second;
  }
  return plan;
}

}  // namespace fleetprof::cli

// What a Compute Engine VM is given so that it becomes a viewer, and what it reports back.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "deploy/hosting/bundle.h"

namespace fleetprof::hosting {

// The viewer listens here on the VM's loopback, and asks for no token.
inline constexpr uint16_t kVmViewerPort = 6006;

// Keys of a VM's metadata. `xprofiler` keeps its log directory under the same one.
inline constexpr const char* kStartupScriptKey = "startup-script";
inline constexpr const char* kLogDirectoryKey = "xprofiler_log_directory";

// Every metadata entry that the VM needs: `startup-script`, `enable-guest-attributes`,
// `xprofiler_log_directory` and those that name the bundle. Values may hold any character, line
// breaks and commas included. The VM needs the cloud-platform scope and a Debian 12 image.
NamedValues VmMetadata(const StagedBundle& bundle, const Location& log_directory);

// The VM keeps one guest attribute up to date, from early in each boot. Until then there is none.
inline constexpr std::string_view kReportNamespace = "fleetprof";
inline constexpr std::string_view kReportKey = "status";

struct VmReport {
  enum class State { kWorking, kReady, kFailed };

  // kReady: the viewer answers, and can list the log directory.
  State state = State::kWorking;
  // kWorking: the step, such as "downloading the viewer". kFailed: the cause and the remedy.
  // kReady: empty, or why there is no `url`; a tunnel works even so. It is safe to print.
  std::string message;
  std::string url;  // The shareable one: https://HOST
};

// The attribute's value is "working STEP", "failed CAUSE", "ready URL" or "ready-without-url
// CAUSE". Anything else counts as work in progress.
VmReport ParseVmReport(std::string_view value);

}  // namespace fleetprof::hosting

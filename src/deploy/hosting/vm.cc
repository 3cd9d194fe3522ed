#include "deploy/hosting/vm.h"

#include "base/text.h"
#include "deploy/hosting/embedded.h"

namespace fleetprof::hosting {

NamedValues VmMetadata(const StagedBundle& bundle, const Location& log_directory) {
  return {{kStartupScriptKey, std::string(embedded::kStartupScript)},
          {"enable-guest-attributes", "TRUE"},
          {kLogDirectoryKey, log_directory.text()},
          {"fleetprof-bundle", bundle.object.text()},
          {"fleetprof-bundle-sha256", bundle.sha256},
          {"fleetprof-fetch-script", std::string(FetchScript())}};
}

VmReport ParseVmReport(std::string_view value) {
  const std::string_view state = value.substr(0, value.find(' '));
  const std::string text = ToPrintable(Trim(value.substr(state.size())));
  if (state == "failed") return {.state = VmReport::State::kFailed, .message = text};
  if (state == "ready-without-url") return {.state = VmReport::State::kReady, .message = text};
  if (state == "ready" && text.starts_with("https://")) {
    return {.state = VmReport::State::kReady, .url = text};
  }
  return {.message = state == "working" ? text : ToPrintable(value)};
}

}  // namespace fleetprof::hosting

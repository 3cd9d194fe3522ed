#include "cli/capture_flags.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/time.h"
#include "capture/hosts_file.h"
#include "capture/session_folder.h"

namespace fleetprof::cli {

FlagParser Duration(std::chrono::milliseconds* out) {
  return [out](const std::string& text) {
    FP_ASSIGN_OR_RETURN(*out, ParseDuration(text));
    return absl::OkStatus();
  };
}

FlagParser PositiveDuration(std::chrono::milliseconds* out) {
  return [out](const std::string& text) {
    FP_RETURN_IF_ERROR(Duration(out)(text));
    return out->count() > 0 ? absl::OkStatus() : absl::InvalidArgumentError("it must be above 0");
  };
}

FlagParser SessionName(std::string* out) {
  return [out](const std::string& text) { return CheckSessionName(*out = text); };
}

FlagParser OneOf(std::vector<std::string> choices, std::string* out) {
  return [choices = std::move(choices), out](const std::string& text) {
    *out = text;
    if (std::ranges::count(choices, text) > 0) return absl::OkStatus();
    return absl::InvalidArgumentError(
        fmt::format("'{}' is not one of {}", text, fmt::join(choices, ", ")));
  };
}

Flag HostFlags::ListFlag() {
  return {"-n,--hosts", "HOST[:PORT]...", "The hosts, with spaces or commas between", &lists_};
}

Flag HostFlags::FileFlag() {
  return {"--hosts-file", "FILE", "A file with a host on each line; - is standard input", &file_};
}

Flag HostFlags::PortFlag() {
  return {"-p,--port", "PORT", "The port of hosts that name none (default 9012)",
          IntegerIn(1, 65535, &port_)};
}

absl::StatusOr<std::vector<Address>> HostFlags::Addresses() const {
  std::vector<Address> hosts;
  for (const std::string& list : lists_) {
    FP_ASSIGN_OR_RETURN(const auto listed, ParseAddressList(list, port_));
    hosts.insert(hosts.end(), listed.begin(), listed.end());
  }
  if (!file_.empty()) {
    FP_ASSIGN_OR_RETURN(const auto listed, ReadHostsFile(file_, port_));
    hosts.insert(hosts.end(), listed.begin(), listed.end());
  }
  return hosts;
}

}  // namespace fleetprof::cli

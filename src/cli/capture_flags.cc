#include "cli/capture_flags.h"

#include "capture/hosts_file.h"
#include "capture/session_folder.h"
#include "cli/flag_values.h"

namespace fleetprof::cli {

FlagParser SessionName(std::string* out) {
  return [out](const std::string& text) { return CheckSessionName(*out = text); };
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

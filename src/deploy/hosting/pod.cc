#include "deploy/hosting/pod.h"

namespace fleetprof::hosting {

std::vector<std::string> PodViewerArguments(const Location& log_directory, uint16_t port) {
  return {"serve",  log_directory.text(), "--host",          "0.0.0.0",
          "--port", std::to_string(port), "--trust-loopback"};
}

std::vector<std::string> RegisterArguments(std::string_view registration_file) {
  return {"proxy-register", "--registration", std::string(registration_file), "--outcome-file",
          "/dev/termination-log"};
}

std::vector<std::string> AgentArguments(std::string_view registration_file,
                                        std::string_view viewer) {
  return {"proxy-agent", "--registration", std::string(registration_file), "--viewer",
          std::string(viewer)};
}

}  // namespace fleetprof::hosting

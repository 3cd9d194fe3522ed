// What the containers of a viewer in a cluster run. Arguments follow the program: ProgramIn(folder)
// after an init container has run `bash -c FetchScript()` with that folder on an emptyDir, or
// kProgramInImage. Kubernetes expands $(NAME) and $$ in commands, arguments and variables, so a
// manifest must double each `$` of all these texts, the script's included.
//
// The viewer's pods and the proxy's pod share a secret, in kTokenVariable, that no user needs: the
// agent adds it to what comes through the shareable URL, and a forwarded port arrives from
// loopback, which is trusted. All else that reaches the Service is refused.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "store/location.h"

namespace fleetprof::hosting {

// Debian 12 with curl and CA certificates, one of Docker's official images.
inline constexpr std::string_view kStockImage = "docker.io/library/buildpack-deps:bookworm-curl";
// In an image that was built from the Dockerfile.
inline constexpr std::string_view kProgramInImage = "/opt/fleetprof/bin/fleetprof";

inline constexpr std::string_view kTokenVariable = "FLEETPROF_TOKEN";

// The viewer, on every address. It needs kTokenVariable, and a writable XDG_CACHE_HOME. It answers
// /healthz and /readyz to anyone, and exits with the cause if it cannot list the log directory.
std::vector<std::string> PodViewerArguments(const Location& log_directory, uint16_t port);

// An init container of the proxy's pod. That pod has one replica and uses the host's network,
// because the proxy takes only a VM's identity. It writes `registration_file`, and leaves the URL,
// or the cause of its failure, as the container's termination message, where the pod's status
// shows it: the pod needs no access to the cluster's API. It needs a writable XDG_CACHE_HOME.
std::vector<std::string> RegisterArguments(std::string_view registration_file);

// That pod's container. `viewer` is the Service's HOST:PORT. It needs kTokenVariable, and listens
// on no port.
std::vector<std::string> AgentArguments(std::string_view registration_file,
                                        std::string_view viewer);

}  // namespace fleetprof::hosting

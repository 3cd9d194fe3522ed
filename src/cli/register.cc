#include <memory>

#include "cli/commands.h"

namespace fleetprof::cli {

Command RegisterCommand() {
  const auto unused = std::make_shared<std::vector<std::string>>();
  return {
      .name = "register",
      .summary = "Not supported: xprofiler's link to Cluster Director",
      .example = "fleetprof create -l gs://bucket/logs -z us-central1-a  # a viewer instead",
      .xprofiler = XprofilerForms{.extras = unused.get()},
      .run = [unused] {
        return Fail(absl::UnimplementedError(
            "`register` is out of scope: fleetprof does not enter runs in Cluster Director. "
            "Use Google's cloud-diagnostics-xprof for that, or `fleetprof create` for a viewer"));
      }};
}

}  // namespace fleetprof::cli

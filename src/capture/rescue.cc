#include "capture/rescue.h"

#include <fmt/core.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"
#include "base/user_folders.h"
#include "capture/write_probe.h"

namespace fleetprof {

Location DefaultRescueDirectory() {
  const absl::StatusOr<Location> own = Location::Parse(StateDirectory() + "/unsent");
  // Containers often have no home, or a read-only one.
  const bool usable =
      own.ok() && !own->InBucket() && access(NearestExisting(*own).text().c_str(), W_OK) == 0;
  return usable ? *own : Location().Child("var/tmp");
}

Location NewRescueFolder(const Location& rescue_directory) {
  return rescue_directory.Child("fleetprof-" + RandomId());
}

std::string CollectCommandLine(const Location& source, const Location& destination) {
  return fmt::format("fleetprof collect {} -l {}", ShellQuote(source.text()),
                     ShellQuote(destination.text()));
}

}  // namespace fleetprof

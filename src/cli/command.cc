#include "cli/command.h"

#include <fmt/core.h>

#include "base/text.h"

namespace fleetprof::cli {

Exit Fail(const absl::Status& status, Exit exit) {
  fmt::print(stderr, "fleetprof: {}\n", ToPrintable(MessageOf(status)));
  return exit;
}

}  // namespace fleetprof::cli

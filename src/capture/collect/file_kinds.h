// Which files `collect` ships, and what they are called at the destination.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "store/location.h"

namespace fleetprof {

enum class FileKind {
  kTrace,      // *.xplane.pb or *.xplane.riegeli, whose framing tells whether it is whole.
  kCompanion,  // Another product of the profiler, such as *.trace.json.gz.
  kEvents,     // A TensorBoard event file, which is appended to for as long as the job runs.
};

// Nothing for a file that is not shipped.
std::optional<FileKind> KindOf(const Location& file);

// The name to try when `number - 1` others are taken: host.xplane.pb, host_2.xplane.pb and so on.
// Readers take each for the same kind of file.
std::string NumberedName(std::string_view name, int number);

}  // namespace fleetprof

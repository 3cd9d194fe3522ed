// Which files `collect` ships, and what they are called at the destination.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "store/store.h"

namespace fleetprof {

enum class FileKind {
  kTrace,      // An XSpace or Riegeli file, or PyTorch's JSON.
  kCompanion,  // Another product of a profiler, such as JAX's *.trace.json.gz; or an archive.
  kEvents,     // A TensorBoard event file, which is appended to for as long as the job runs.
};

// By its path. Nothing for a file that is not shipped.
std::optional<FileKind> KindOf(const Location& file);

// Of a file that has a kind: false for JSON that is no trace, and an archive with no profile. It
// looks at the start of a file whose name does not tell, and the answer may change as that grows.
bool IsWorthShipping(const FileInfo& file);

// The name to try when `number - 1` others are taken: host.xplane.pb, host_2.xplane.pb and so on.
// Readers take each for the same kind of file.
std::string NumberedName(std::string_view name, int number);

}  // namespace fleetprof

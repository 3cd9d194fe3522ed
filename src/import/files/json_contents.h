// What a JSON file in a log directory holds.
#pragma once

#include "import/chrome/outline.h"
#include "store/store.h"

namespace fleetprof {

struct JsonContents {
  enum class Kind {
    kTrace,
    kExecutionTrace,  // PyTorch's graph of ops, which has no times and is named much like a trace.
    kOtherJson,
    kUnclear,  // It is empty, no JSON, or damaged or cut off before it tells.
  };

  Kind kind = Kind::kUnclear;
  TraceOutline outline;  // Of a trace.
};

// An error means that the bytes could not be read. For kHead, all but a trace with a very long
// header takes one read of the file, of up to 64 KiB. A trace whose clock has no zero ahead of its
// events is dated by the time in its name, if there is one.
absl::StatusOr<JsonContents> ReadJsonContents(const FileReader& file, OutlineDepth depth);

// The same for a listed file, of which kHead downloads nothing else. Where an object cannot be read
// in parts, only a name that suggests a profile is worth its download.
absl::StatusOr<JsonContents> ReadJsonContents(const FileInfo& file, OutlineDepth depth);

// Kineto's clock counts from a Unix time that is a multiple of a quarter of a year. Of all the
// times that `ns` may therefore stand for, this is the nearest to `near_ns`.
int64_t NearestKinetoTime(int64_t ns, int64_t near_ns);

}  // namespace fleetprof

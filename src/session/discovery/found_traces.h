// Tells the traces among a log directory's JSON files from all the others.
#pragma once

#include <functional>
#include <vector>

#include "session/discovery/file_facts.h"

namespace fleetprof {

// A file, and the folder that it counts as lying in.
struct FoundFile {
  FileInfo file;
  Location folder;
};

struct FoundTrace : FoundFile {
  // Its writer is kNone if the file is too damaged to tell. Its name may yet make it a rank's.
  TraceOutline outline;
  std::vector<Problem> copies;  // A warning for each.

  bool is_readable() const { return outline.writer != TraceWriter::kNone; }
  std::string_view name() const { return file.location.Name(); }
  std::string_view stem() const;
  // The stem, less the time of the export.
  std::string_view worker() const;
  // As the file says, or else its name.
  std::optional<int64_t> rank() const;
};

// Looks inside JSON files through FileFacts. Thread-safe.
struct TraceReader {
  FileFacts& facts;
  std::function<FileFacts::Reading()> reading;
  size_t threads;  // For reading several files at once.

  // Makes each outline that of its whole file, where that can be had.
  void Complete(std::span<FoundTrace* const> traces) const;
};

// The traces among `files`, and the files that are too damaged to tell. One that `reader` may not
// read, and knows nothing of, is left out. `problems` gets a warning where a trace may be missed.
std::vector<FoundTrace> FindTraces(std::span<const FoundFile> files, const TraceReader& reader,
                                   std::vector<Problem>& problems);

}  // namespace fleetprof

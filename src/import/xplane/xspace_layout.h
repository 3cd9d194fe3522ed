// The first pass over an XSpace file: where everything lies, and how many events there are.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "import/xplane/field_cursor.h"
#include "import/xplane/xspace_messages.h"

namespace fleetprof::xspace {

// Whole fields of one line, few enough to decode as one task.
struct Chunk {
  Extent extent;
  uint32_t events = 0;
};

struct LineLayout {
  Extent extent;
  int64_t id = 0;
  std::string name;
  int64_t timestamp_ns = 0;
  std::vector<Chunk> chunks;
};

struct PlaneLayout {
  Extent extent;
  std::string name;
  std::vector<LineLayout> lines;
  std::vector<Extent> event_metadata;
  StatNames stat_names;
  std::vector<Argument> stats;
};

struct Layout {
  std::vector<PlaneLayout> planes;
  std::string machine;
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
  std::vector<std::string> notes;  // What a Merger had to say about its input.
};

// A Merger writes each plane in many parts, which the layout joins.
enum class Planes { kWhole, kInParts };

// Scans in parallel, also within a long line, aiming at chunks of `chunk_size` bytes.
// OUT_OF_RANGE if the file is cut off; DATA_LOSS if it is damaged or no XSpace.
absl::StatusOr<Layout> ScanLayout(const FileReader& file, Planes planes, size_t chunk_size);

}  // namespace fleetprof::xspace

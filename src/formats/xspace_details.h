#pragma once

#include <memory>
#include <vector>

#include "formats/xspace_layout.h"
#include "trace/details.h"

namespace fleetprof::xspace {

// What is kept of a plane's layout, to find things in the file again.
struct PlaneSource {
  std::vector<std::vector<Chunk>> chunks_by_track;
  absl::flat_hash_map<uint64_t, Extent> metadata_by_id;
  std::vector<Extent> programs;
  StatNames stat_names;
};

// `planes` are in the order of the trace's.
std::shared_ptr<const Details> MakeDetails(std::shared_ptr<const FileReader> file,
                                           std::vector<PlaneSource> planes);

}  // namespace fleetprof::xspace

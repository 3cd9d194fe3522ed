#pragma once

#include <absl/container/flat_hash_set.h>

#include <memory>
#include <vector>

#include "import/xplane/xspace_layout.h"
#include "model/details.h"

namespace fleetprof::xspace {

struct TrackSource {
  std::vector<Chunk> chunks;
  absl::flat_hash_set<uint64_t> stat_ids;  // Of all the stats that its events have.
};

// What is kept of a plane's layout, to find things in the file again.
struct PlaneSource {
  std::vector<TrackSource> tracks;
  std::vector<Extent> event_metadata;
  IdMap<uint32_t> entries;  // By id, 1 plus an index into `event_metadata`.
  bool holds_programs = false;
  StatNames stat_names;

  // Null for an id with no entry.
  const Extent* FindMetadata(uint64_t id) const {
    const uint32_t entry = entries.Get(id);
    return entry == 0 ? nullptr : &event_metadata[entry - 1];
  }
};

// `planes` are in the order of the trace's.
std::shared_ptr<const Details> MakeDetails(std::shared_ptr<const FileReader> file,
                                           std::vector<PlaneSource> planes);

}  // namespace fleetprof::xspace

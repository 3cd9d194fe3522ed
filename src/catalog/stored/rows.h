// A host's rows in stored form. The head lists them. Each has a part with its outline, which is
// enough to draw it whole, a part with its types, and its events in blocks. The rest of its zoom
// index is made again from those, which is quicker than reading it from a bucket.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/stored/shelf.h"
#include "catalog/timeline/host_rows.h"

namespace fleetprof::stored {

// Its rows' events are in memory. Equal rows give equal bytes, however their types are numbered.
std::string EncodeRows(const RowSet& set, const AddPart& add_part);

// In the disk cache.
void KeepRows(Kind kind, const FileInfo& source, const RowSet& set);

// Reads only the head. Null if the file is null, or its head is unsound.
std::shared_ptr<const RowSet> OpenRows(std::shared_ptr<const File> file);

struct RowOutline {
  RowTypes types;  // With only their short names.
  std::vector<std::vector<Cluster>> lanes;
};

// These give nothing for a part that is damaged, out of reach, or at odds with the row's facts.
std::optional<RowOutline> ReadOutline(const File& file, const TrackRow& row);
std::optional<RowTypes> ReadTypes(const File& file, const TrackRow& row);
std::shared_ptr<const RowEvents> ReadEvents(const File& file, const TrackRow& row, RowTypes types);

}  // namespace fleetprof::stored

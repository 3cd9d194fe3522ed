// A host's rows in stored form. The head lists them. Each has a part with its outline, which is
// enough to draw it whole, a part with its types, and its events in blocks. The rest of its zoom
// index is made again from those, which is quicker than reading it from a bucket.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "session/stored/derived_files.h"
#include "timeline/host_rows.h"

namespace fleetprof::stored {

// Its rows' events are in memory. Equal rows give equal bytes, however their types are numbered.
std::string EncodeRows(const RowSet& set, const AddPart& add_part);

// In the disk cache.
void KeepRows(Kind kind, const HostFile& host, const RowSet& set);

// Reads only the head. Null if the file is null, or its head is unsound.
std::shared_ptr<const RowSet> OpenRows(const std::shared_ptr<const File>& file);

}  // namespace fleetprof::stored

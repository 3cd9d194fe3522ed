// The records of a Riegeli file.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "store/store.h"

namespace fleetprof::riegeli {

using RecordVisitor = std::function<absl::Status(std::string_view record)>;

// Visits the whole records in order, holding only a few chunks at a time. Damaged chunks and a
// cut-off end are skipped, and each kind of loss gives a warning. With no whole record it is an
// error: OUT_OF_RANGE if the file is cut off, else DATA_LOSS. RESOURCE_EXHAUSTED, before they are
// unpacked, for records that pass the file's ExpansionLimit.
absl::StatusOr<std::vector<std::string>> VisitRecords(const ByteSource& file,
                                                      const RecordVisitor& visit);

// Visits the records of the first chunk and of the last few, leaving out chunks that are damaged or
// take more than `largest_chunk` bytes of the file. It reads nothing in between.
absl::Status VisitOuterRecords(const ByteSource& file, uint64_t largest_chunk,
                               const RecordVisitor& visit);

}  // namespace fleetprof::riegeli

// Rows that a page holds and wants sorted or filtered, such as a query's result. The page sends
// them once, in parts that each fit a request, and from then on only names those.
#pragma once

#include <span>
#include <string>

#include "base/result_cache.h"
#include "base/status.h"
#include "table/table.h"

namespace fleetprof {

// Keeps the parts that were used last. Thread-safe.
class SentRows {
 public:
  // `json` is a list of rows, each a list of cells. Gives the part's id, which is a digest of it,
  // so that no client can change what another has sent. INVALID_ARGUMENT for any other JSON.
  absl::StatusOr<std::string> Keep(const std::string& json);

  // The rows of those parts, in order. ABORTED if one is no longer kept, and INVALID_ARGUMENT if
  // they are too many, or a row has not a cell for each column.
  absl::StatusOr<Table> Join(std::vector<TableColumn> columns, std::span<const std::string> parts);

 private:
  // Room for the largest reply to a query.
  static constexpr size_t kMostBytes = 256 << 20;

  ResultCache parts_{kMostBytes};
};

}  // namespace fleetprof

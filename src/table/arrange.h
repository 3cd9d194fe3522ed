// Chooses and orders a table's rows for a reader who sees a page of them at a time.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "base/spill.h"
#include "base/status.h"
#include "table/table.h"

namespace fleetprof {

// Which rows of a tree show their children. A filter unfolds the way to its matches instead.
enum class Unfold { kNone, kFirst, kAll };

struct Arrangement {
  // Terms, all of which a row must pass: a word that one of its texts holds, in any case, or a
  // condition such as `host=a`, `name!="a b"` or `total_us >= 1.5 ms`.
  std::string filter;
  // A column's name, after a "-" for descending order. Cells with no value come last.
  std::string sort;
  // Keeps a tree's rows under their parents. kFirst unfolds all of a small tree, and of a large
  // one the first branch.
  std::optional<Unfold> unfold;
  std::set<size_t> toggled;  // Rows that are folded or unfolded contrary to `unfold`.
};

enum class Branch : uint8_t { kLeaf, kFolded, kUnfolded };

struct RowOrder {
  SpillVector<size_t> rows;
  SpillVector<Branch> branches;  // Beside `rows`, for a tree.
  // A sentence for each term of the filter that could not be read. There are then no rows.
  std::vector<std::string> not_understood;
};

// Rows with a `parent` and a `depth`, each followed by its subtree.
bool IsTree(const std::vector<TableColumn>& columns);

// INVALID_ARGUMENT, with the name, if the table has no such column.
absl::StatusOr<size_t> FindColumn(const Table& table, std::string_view name);

// Nothing for text, and for no value.
std::optional<double> NumberOf(const Cell& cell);

// Rows that compare equal keep their order.
absl::StatusOr<RowOrder> Arrange(const Table& table, const Arrangement& arrangement);

}  // namespace fleetprof

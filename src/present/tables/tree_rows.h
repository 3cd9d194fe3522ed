#pragma once

#include <vector>
#include "present/tables/definition.h"

namespace fleetprof {

// `id`, `parent` and `depth`, and then the others.
std::vector<TableColumn> TreeColumns(const std::vector<TableColumn>& others);

// Collects a tree's rows, each followed by its subtree.
class TreeRows {
 public:
  // It leaves out the rows below the focus's depth.
  explicit TreeRows(const Focus& focus)
      : deepest_(focus.depth ? static_cast<size_t>(*focus.depth) : SIZE_MAX) {}

  // `depth` is at most one more than that of the row before.
  void Add(size_t depth, std::initializer_list<Cell> cells);
  bool HidesChildrenAt(size_t depth) const { return depth >= deepest_; }
  Rows Take() && { return std::move(rows_); }

 private:
  const size_t deepest_;
  std::vector<uint64_t> path_;  // The ids from a root to the latest row.
  Rows rows_;
};

}  // namespace fleetprof

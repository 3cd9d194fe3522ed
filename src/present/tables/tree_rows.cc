#include "present/tables/tree_rows.h"
#include "table/shorthands.h"

namespace fleetprof {

std::vector<TableColumn> TreeColumns(const std::vector<TableColumn>& others) {
  std::vector<TableColumn> columns = {
      {"id", Unit::kNumber, "The row's number, from 0; its subtree follows it", kDetail},
      {"parent", Unit::kNumber, "The `id` of the row that it is part of", kDetail},
      {"depth", Unit::kNumber, "0 for a root", kDetail}};
  columns.insert(columns.end(), others.begin(), others.end());
  return columns;
}

void TreeRows::Add(size_t depth, std::initializer_list<Cell> cells) {
  if (depth > deepest_) return;
  path_.resize(depth);
  Cells row = {rows_.size(), path_.empty() ? Cell() : Cell(path_.back()), depth};
  row.insert(row.end(), cells);
  path_.push_back(rows_.size());
  rows_.push_back(std::move(row));
}

}  // namespace fleetprof

#pragma once

#include <string>
#include <vector>

#include "table/table.h"

namespace fleetprof {

// The filter that `Arrangement` describes. web/src/ui/table/arrange.ts has the same rules.
class RowFilter {
 public:
  RowFilter(const Table& table, std::string_view text);

  bool empty() const { return words_.empty() && conditions_.empty(); }
  bool Passes(const Cells& row) const;

 private:
  struct Condition {
    size_t column;
    char relation;
    std::string operand;
    double bound;  // NaN unless the operand is a number.

    bool Holds(const Cell& cell) const;
  };

  std::vector<std::string> words_;
  std::vector<Condition> conditions_;
};

}  // namespace fleetprof

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/quantity.h"
#include "table/table.h"
#include "table/terms.h"

namespace fleetprof {

// The filter of every table in the viewer, as docs/tables.md describes it.
class RowFilter {
 public:
  RowFilter(const Table& table, std::string_view text);

  // A sentence for each term that could not be read. The filter goes without those.
  const std::vector<std::string>& not_understood() const { return not_understood_; }
  bool empty() const { return words_.empty() && conditions_.empty(); }
  bool Passes(const Cells& row) const;

 private:
  struct Condition {
    size_t column;
    Relation relation;
    bool is_on_text;
    std::string text;
    std::optional<Quantity> number;  // A flag's is 0 or 1.

    bool Holds(const Cell& cell) const;
  };

  absl::Status Add(const Table& table, const Term& term);
  absl::Status AddCondition(const Table& table, size_t column, Relation relation,
                            const std::string& value);

  std::vector<std::string> words_;
  std::vector<Condition> conditions_;
  std::vector<std::string> not_understood_;
};

}  // namespace fleetprof

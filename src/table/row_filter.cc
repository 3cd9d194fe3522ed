#include "table/row_filter.h"

#include <algorithm>
#include <cmath>

#include "base/number.h"
#include "base/text.h"
#include "table/arrange.h"

namespace fleetprof {
namespace {

// Spaces part terms, except within quotes, where two quotes stand for one.
std::vector<std::string> TermsOf(std::string_view text) {
  std::vector<std::string> terms(1);
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    if (quoted && text.substr(i, 2) == R"("")") {
      terms.back() += text[i++];
    } else if (text[i] == '"') {
      quoted = !quoted;
    } else if (!quoted && Trim(text.substr(i, 1)).empty()) {
      terms.emplace_back();
    } else {
      terms.back() += text[i];
    }
  }
  std::erase(terms, "");
  return terms;
}

bool HoldsWord(const Cell& cell, const std::string& word) {
  const auto* text = std::get_if<SpillString>(&cell.value());
  return text != nullptr && ContainsIgnoringCase(*text, word);
}

}  // namespace

RowFilter::RowFilter(const Table& table, std::string_view text) {
  for (const std::string& term : TermsOf(text)) {
    const size_t sign = term.find_first_of("=<>");
    const absl::StatusOr<size_t> column = FindColumn(table, term.substr(0, sign));
    if (sign == std::string::npos || !column.ok()) {
      words_.push_back(term);
    } else if (const std::string operand = term.substr(sign + 1); !operand.empty()) {
      const double bound = NumberIn<double>(operand).value_or(NAN);
      conditions_.push_back({*column, term[sign], operand, bound});
    }
  }
}

bool RowFilter::Passes(const Cells& row) const {
  const auto holds = [&](const Condition& each) { return each.Holds(row[each.column]); };
  const auto occurs = [&](const std::string& word) {
    return std::ranges::any_of(row, [&](const Cell& cell) { return HoldsWord(cell, word); });
  };
  return std::ranges::all_of(conditions_, holds) && std::ranges::all_of(words_, occurs);
}

bool RowFilter::Condition::Holds(const Cell& cell) const {
  if (const auto* text = std::get_if<SpillString>(&cell.value())) {
    return relation == '=' && std::string_view(*text) == operand;
  }
  if (const auto* flag = std::get_if<bool>(&cell.value())) {
    return relation == '=' && operand == (*flag ? "yes" : "no");
  }
  const double number = NumberOf(cell).value_or(NAN);
  // People copy a fraction from JSON or CSV, which round it to 13 digits.
  const bool is_fraction = std::holds_alternative<double>(cell.value());
  const bool equal = std::abs(number - bound) <= (is_fraction ? std::abs(number) * 5e-13 : 0);
  if (relation == '=') return equal;
  return !equal && (relation == '<' ? number < bound : number > bound);
}

}  // namespace fleetprof

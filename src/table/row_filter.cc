#include "table/row_filter.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>

#include "base/text.h"
#include "table/arrange.h"

namespace fleetprof {
namespace {

bool HoldsWord(const Cells& row, const std::string& word) {
  return std::ranges::any_of(row, [&](const Cell& cell) {
    const auto* text = std::get_if<SpillString>(&cell.value());
    return text != nullptr && ContainsIgnoringCase(*text, word);
  });
}

std::optional<size_t> ColumnCalled(const Table& table, std::string_view name) {
  if (const absl::StatusOr<size_t> exact = FindColumn(table, name); exact.ok()) return *exact;
  for (size_t c = 0; c < table.columns.size(); ++c) {
    if (ToLower(table.columns[c].name) == ToLower(name)) return c;
  }
  return std::nullopt;
}

absl::Status NoSuchColumn(const Table& table, const std::string& name) {
  if (name.empty()) return absl::InvalidArgumentError("a column's name must come before the sign");
  std::vector<std::string_view> all;
  std::vector<std::string_view> alike;
  for (const TableColumn& column : table.columns) {
    all.push_back(column.name);
    if (ContainsIgnoringCase(column.name, name.substr(0, name.rfind('_'))))
      alike.push_back(column.name);
  }
  return absl::InvalidArgumentError(
      alike.empty()
          ? fmt::format("there is no column '{}'; there are {}", name, fmt::join(all, ", "))
          : fmt::format("there is no column '{}'; try {}", name, fmt::join(alike, ", ")));
}

// The column that a word such as `count:10` or `count` starts with.
std::optional<size_t> ColumnAtStartOf(const Table& table, std::string_view word) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  return ColumnCalled(table, {word.begin(), std::ranges::find_if_not(word, is_plain)});
}

bool IsOneOf(const Term& term, std::string_view words) {
  return !term.relation && !term.is_quoted &&
         std::ranges::count(Split(words, " "), ToLower(term.name)) > 0;
}

bool IsTextColumn(const TableColumn& column) {
  return column.unit == Unit::kText || column.unit == Unit::kLongText;
}

// Whether `next` is the unit of the number that ends `term`, as in `total_us > 70 ms`.
bool IsUnitOf(const Table& table, const Term& term, const Term& next) {
  if (!term.value || next.relation || next.is_quoted || !IsUnit(next.name)) return false;
  const std::optional<size_t> column = ColumnCalled(table, term.name);
  if (!column || IsTextColumn(table.columns[*column])) return false;
  const absl::StatusOr<Quantity> number = ParseQuantity(*term.value, table.columns[*column]);
  return number.ok() && !number->has_unit;
}

absl::StatusOr<Quantity> ParseFlag(const std::string& text) {
  const std::string word = ToLower(text);
  if (word == "yes" || word == "true" || word == "1") return Quantity{1, false, 0};
  if (word == "no" || word == "false" || word == "0") return Quantity{0, false, 0};
  return absl::InvalidArgumentError(fmt::format("'{}' is not yes or no", text));
}

bool HasNumberAbove(const Table& table, size_t column, double bound) {
  return std::ranges::any_of(
      table.rows, [&](const Cells& row) { return NumberOf(row[column]).value_or(NAN) > bound; });
}

}  // namespace

RowFilter::RowFilter(const Table& table, std::string_view text) {
  const std::vector<Term> terms = TermsOf(text);
  for (size_t i = 0; i < terms.size(); ++i) {
    Term term = terms[i];
    // At either end these are words: HLO has ops of those names.
    const bool joins = i > 0 && i + 1 < terms.size();
    if (joins && IsOneOf(term, "and && &")) continue;
    if (i + 1 < terms.size() && term.value && IsUnitOf(table, term, terms[i + 1])) {
      term.whole += " " + terms[++i].name;
      *term.value += " " + terms[i].name;
    }
    const absl::Status added =
        joins && IsOneOf(term, "or || |")
            ? absl::InvalidArgumentError("a row must meet every term, so there is no 'or'")
            : Add(table, term);
    if (!added.ok()) not_understood_.push_back(fmt::format("{}: {}", term.whole, MessageOf(added)));
  }
}

absl::Status RowFilter::Add(const Table& table, const Term& term) {
  const std::optional<size_t> column =
      term.relation ? ColumnCalled(table, term.name) : ColumnAtStartOf(table, term.name);
  if (term.relation && column) {
    // A condition that is still being typed hides nothing.
    return term.value ? AddCondition(table, *column, *term.relation, *term.value)
                      : absl::OkStatus();
  }
  // What looks like a faulty condition may be text, such as `kind=kLoop` or `Kernel<float>`.
  const bool may_be_condition = term.relation || (column && !term.is_quoted);
  const auto holds_it = [&](const Cells& row) { return HoldsWord(row, term.whole); };
  if (may_be_condition && std::ranges::none_of(table.rows, holds_it)) {
    if (!column) return NoSuchColumn(table, term.name);
    return absl::InvalidArgumentError(fmt::format(
        "follow {} with =, !=, <, <=, > or >=, and a value", table.columns[*column].name));
  }
  words_.push_back(term.whole);
  return absl::OkStatus();
}

absl::Status RowFilter::AddCondition(const Table& table, size_t column, Relation relation,
                                     const std::string& value) {
  TableColumn described = table.columns[column];
  // A query's result does not tell which of its numbers are shares.
  if (described.unit == Unit::kNumber && described.name.ends_with("share") &&
      !HasNumberAbove(table, column, 1)) {
    described.unit = Unit::kShare;
  }
  const bool orders = relation != Relation::kEqual && relation != Relation::kUnequal;
  const bool is_text = IsTextColumn(described);
  // A query's column may hold both text and numbers.
  if (is_text && orders && !HasNumberAbove(table, column, -HUGE_VAL)) {
    return absl::InvalidArgumentError(
        fmt::format("{} holds text, so it takes only = and !=", described.name));
  }
  const absl::StatusOr<Quantity> number =
      described.unit == Unit::kFlag ? ParseFlag(value) : ParseQuantity(value, described);
  if (orders || (!is_text && !value.empty())) FP_RETURN_IF_ERROR(number.status());

  Condition condition{column, relation, is_text, value};
  if (number.ok()) {
    // The page shows a share in percent, so `share>5` is meant as that, and would pass nothing.
    const bool is_beyond_all =
        number->value > 1 || (number->value == 1 && relation == Relation::kGreater);
    if (described.unit == Unit::kShare && !number->has_unit && is_beyond_all &&
        !HasNumberAbove(table, column, 1)) {
      return absl::InvalidArgumentError(
          fmt::format("{} runs from 0 to 1; for a percentage, write {}%", described.name, value));
    }
    condition.number = *number;
  }
  conditions_.push_back(std::move(condition));
  return absl::OkStatus();
}

bool RowFilter::Passes(const Cells& row) const {
  const auto holds = [&](const Condition& each) { return each.Holds(row[each.column]); };
  const auto occurs = [&](const std::string& word) { return HoldsWord(row, word); };
  return std::ranges::all_of(conditions_, holds) && std::ranges::all_of(words_, occurs);
}

bool RowFilter::Condition::Holds(const Cell& cell) const {
  const auto by_equality = [&](bool equal) {
    return relation == (equal ? Relation::kEqual : Relation::kUnequal);
  };
  if (const auto* own = std::get_if<SpillString>(&cell.value())) {
    return by_equality(std::string_view(*own) == text);
  }
  const std::optional<double> own = NumberOf(cell);
  // Nothing is known of a figure that was not measured, not even that it differs.
  if (!own) return (text.empty() || is_on_text) && by_equality(text.empty());
  if (!number) return by_equality(false);

  // People copy a fraction from JSON or CSV, which round it to 13 digits.
  const bool is_rounded = number->has_unit || std::holds_alternative<double>(cell.value());
  const double distance = std::abs(*own - number->value);
  const bool equal = distance <= (is_rounded ? std::abs(*own) * 5e-13 : 0);
  switch (relation) {
    case Relation::kLess:
      return !equal && *own < number->value;
    case Relation::kAtMost:
      return equal || *own < number->value;
    case Relation::kGreater:
      return !equal && *own > number->value;
    case Relation::kAtLeast:
      return equal || *own > number->value;
    default:
      return by_equality(equal || distance <= number->rounding);
  }
}

}  // namespace fleetprof

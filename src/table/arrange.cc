#include "table/arrange.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "base/text.h"
#include "table/row_filter.h"

namespace fleetprof {
namespace {

constexpr size_t kSmallTree = 64;
constexpr size_t kFirstBranchLevels = 3;

// Each row's place among the column's distinct texts, of which there are often few.
void RankTexts(const Table& table, size_t column, SpillVector<double>& keys) {
  std::unordered_map<std::string_view, double> ranks;
  SpillVector<const double*> rank_of_row(keys.size());
  for (size_t r = 0; r < keys.size(); ++r) {
    const auto* text = std::get_if<SpillString>(&table.rows[r][column].value());
    if (text != nullptr) rank_of_row[r] = &ranks[*text];
  }
  std::vector<std::string_view> texts;
  texts.reserve(ranks.size());
  for (const auto& [text, rank] : ranks) texts.push_back(text);
  std::ranges::sort(texts, NaturalLess);
  for (size_t i = 0; i < texts.size(); ++i) ranks[texts[i]] = static_cast<double>(i);
  for (size_t r = 0; r < keys.size(); ++r) {
    if (rank_of_row[r] != nullptr) keys[r] = *rank_of_row[r];
  }
}

// A number for each row, by which to sort in ascending order. None for no sorting.
absl::StatusOr<SpillVector<double>> SortKeys(const Table& table, std::string_view sort) {
  if (sort.empty()) return SpillVector<double>();
  const bool descends = sort.starts_with('-');
  FP_ASSIGN_OR_RETURN(const size_t column, FindColumn(table, sort.substr(descends ? 1 : 0)));
  SpillVector<double> keys;
  keys.reserve(table.rows.size());
  for (const Cells& row : table.rows) {
    keys.push_back(NumberOf(row[column]).value_or(NAN));
  }
  RankTexts(table, column, keys);
  for (double& key : keys) key = std::isnan(key) ? HUGE_VAL : descends ? -key : key;
  return keys;
}

void Sort(SpillVector<size_t>& rows, const SpillVector<double>& keys) {
  if (!keys.empty()) std::ranges::stable_sort(rows, {}, [&](size_t row) { return keys[row]; });
}

class Tree {
 public:
  Tree(const Table& table, size_t depth_column, const RowFilter& filter)
      : nodes_(table.rows.size() + 1), filtered_(!filter.empty()) {
    std::vector<size_t> path;
    for (size_t r = 0; r < table.rows.size(); ++r) {
      const double depth = NumberOf(table.rows[r][depth_column]).value_or(0);
      while (!path.empty() && static_cast<double>(path.size()) > depth) path.pop_back();
      Node& node = nodes_[r];
      node.parent = path.empty() ? top() : path.back();
      node.matches = filter.Passes(table.rows[r]);
      node.in_match = node.matches || nodes_[node.parent].in_match;
      nodes_[node.parent].children.push_back(r);
      path.push_back(r);
    }
    for (size_t r = top(); r-- > 0;) {
      nodes_[nodes_[r].parent].holds_match |= nodes_[r].matches || nodes_[r].holds_match;
    }
  }

  RowOrder Walk(const Arrangement& arrangement, const SpillVector<double>& keys) const {
    const std::set<size_t> first_branch = FirstBranch();
    const auto starts_unfolded = [&](size_t row) {
      if (filtered_) return nodes_[row].holds_match;
      if (arrangement.unfold != Unfold::kFirst) return arrangement.unfold == Unfold::kAll;
      return top() <= kSmallTree || first_branch.contains(row);
    };
    RowOrder order;
    std::vector<size_t> pending;
    PushChildren(top(), keys, pending);
    while (!pending.empty()) {
      const size_t row = pending.back();
      pending.pop_back();
      const bool unfolded = starts_unfolded(row) != arrangement.toggled.contains(row);
      const Branch branch = unfolded ? Branch::kUnfolded : Branch::kFolded;
      order.rows.push_back(row);
      order.branches.push_back(nodes_[row].children.empty() ? Branch::kLeaf : branch);
      if (unfolded) PushChildren(row, keys, pending);
    }
    return order;
  }

 private:
  struct Node {
    size_t parent = 0;
    std::vector<size_t> children;
    bool matches = false;
    bool in_match = false;     // It or an ancestor matches.
    bool holds_match = false;  // A descendant matches.
  };

  // The parent of the roots.
  size_t top() const { return nodes_.size() - 1; }

  std::set<size_t> FirstBranch() const {
    std::set<size_t> rows;
    for (size_t row = top(); rows.size() < kFirstBranchLevels;) {
      const std::vector<size_t>& children = nodes_[row].children;
      const auto next = std::ranges::find_if(
          children, [&](size_t child) { return !nodes_[child].children.empty(); });
      if (next == children.end()) break;
      rows.insert(row = *next);
    }
    return rows;
  }

  void PushChildren(size_t row, const SpillVector<double>& keys,
                    std::vector<size_t>& pending) const {
    SpillVector<size_t> shown(nodes_[row].children.begin(), nodes_[row].children.end());
    std::erase_if(shown, [&](size_t r) { return !nodes_[r].in_match && !nodes_[r].holds_match; });
    Sort(shown, keys);
    pending.insert(pending.end(), shown.rbegin(), shown.rend());
  }

  std::vector<Node> nodes_;
  const bool filtered_;
};

}  // namespace

bool IsTree(const std::vector<TableColumn>& columns) {
  const auto has = [&](const char* name) {
    return std::ranges::count(columns, name, &TableColumn::name) > 0;
  };
  return has("parent") && has("depth");
}

absl::StatusOr<size_t> FindColumn(const Table& table, std::string_view name) {
  const auto found = std::ranges::find(table.columns, name, &TableColumn::name);
  if (found != table.columns.end()) return found - table.columns.begin();
  return absl::InvalidArgumentError(fmt::format("the table has no column called '{}'", name));
}

std::optional<double> NumberOf(const Cell& cell) {
  return std::visit(
      []<typename T>(const T& value) -> std::optional<double> {
        if constexpr (std::is_arithmetic_v<T>) {
          if (std::isfinite(static_cast<double>(value))) return static_cast<double>(value);
        }
        return std::nullopt;
      },
      cell.value());
}

absl::StatusOr<RowOrder> Arrange(const Table& table, const Arrangement& arrangement) {
  FP_ASSIGN_OR_RETURN(const SpillVector<double> keys, SortKeys(table, arrangement.sort));
  const RowFilter filter(table, arrangement.filter);
  if (!filter.not_understood().empty()) return RowOrder{.not_understood = filter.not_understood()};
  if (arrangement.unfold) {
    if (!IsTree(table.columns)) return absl::InvalidArgumentError("the table is not a tree");
    return Tree(table, *FindColumn(table, "depth"), filter).Walk(arrangement, keys);
  }
  RowOrder order;
  for (size_t r = 0; r < table.rows.size(); ++r) {
    if (filter.Passes(table.rows[r])) order.rows.push_back(r);
  }
  Sort(order.rows, keys);
  return order;
}

}  // namespace fleetprof

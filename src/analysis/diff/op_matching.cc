#include "analysis/diff/op_matching.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "base/text.h"

namespace fleetprof {
namespace {

using Ops = std::span<const OpSignature* const>;
using Match = OpPair::Match;

bool IsNumber(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

// What a round of matching holds equal, besides the program, the category and the name's stem.
struct Evidence {
  bool framework_op;
  bool shape;
  bool source;
};

// From the strongest to the weakest: lines move, then batch sizes change or scopes are renamed.
constexpr Evidence kRounds[] = {{true, true, true},
                                {true, true, false},
                                {true, false, true},
                                {true, false, false},
                                {false, true, true}};

class Matcher {
 public:
  Matcher(Ops a, Ops b) {
    const std::array<Ops, 2> sides = {a, b};
    for (size_t side = 0; side < 2; ++side) {
      std::set<std::string_view> others;
      for (const OpSignature* op : sides[1 - side]) others.insert(op->program);
      for (const OpSignature* op : sides[side]) {
        // Programs that only one side has may be one program under two names.
        const bool is_shared = others.contains(op->program);
        sides_[side].push_back({.op = op,
                                .index = sides_[side].size(),
                                .program = is_shared ? std::string_view(op->program) : "\n",
                                .stem = StemOf(*op)});
      }
      std::ranges::stable_sort(sides_[side], NaturalLess,
                               [](const Entry& entry) -> auto& { return entry.op->name; });
    }
  }

  std::vector<OpPair> Run() && {
    for (const Evidence& evidence : kRounds) {
      for (Group& group : GroupBy([&](const Entry& entry) { return KeyOf(entry, evidence); })) {
        if (group[0].size() == group[1].size()) PairInOrder(group);
        PairNamesakes(group);
      }
    }
    // Where little is known, a name is the best evidence, and order a last resort.
    const auto by_stem = [](const Entry& entry) { return Key{entry.program, entry.stem}; };
    for (Group& group : GroupBy(by_stem)) PairNamesakes(group);
    for (Group& group : GroupBy(by_stem)) {
      if (group[0].size() == group[1].size()) PairInOrder(group);
    }
    for (const Entry& entry : sides_[0]) {
      if (!entry.is_paired) pairs_.push_back({entry.index, std::nullopt, Match::kVanished});
    }
    for (const Entry& entry : sides_[1]) {
      if (!entry.is_paired) pairs_.push_back({std::nullopt, entry.index, Match::kAppeared});
    }
    return std::move(pairs_);
  }

 private:
  struct Entry {
    const OpSignature* op;
    size_t index;
    std::string_view program;
    std::string stem;
    bool is_paired = false;
  };
  using Key = std::array<std::string_view, 6>;
  using Group = std::array<std::vector<Entry*>, 2>;

  // Nothing if the op lacks what would tell it from others in this round.
  static std::optional<Key> KeyOf(const Entry& entry, const Evidence& evidence) {
    const auto kept = [](bool counts, std::string_view text) { return counts ? text : ""; };
    const std::string_view framework_op = kept(evidence.framework_op, entry.op->framework_op);
    const std::string_view shape = kept(evidence.shape, entry.op->shape);
    const std::string_view source = kept(evidence.source, entry.op->source);
    const bool tells = evidence.framework_op ? !framework_op.empty() || !shape.empty()
                                             : !source.empty() && !shape.empty();
    if (!tells) return std::nullopt;
    return Key{entry.program, entry.stem, entry.op->category, framework_op, shape, source};
  }

  // The unpaired ops, in the order of their names.
  template <typename KeyFunction>
  std::vector<Group> GroupBy(const KeyFunction& key_of) {
    std::map<Key, Group> by_key;
    for (size_t side = 0; side < 2; ++side) {
      for (Entry& entry : sides_[side]) {
        const std::optional<Key> key = key_of(entry);
        if (key && !entry.is_paired) by_key[*key][side].push_back(&entry);
      }
    }
    std::vector<Group> groups;
    groups.reserve(by_key.size());
    for (auto& [key, group] : by_key) groups.push_back(std::move(group));
    return groups;
  }

  static bool Differ(std::string_view a, std::string_view b) {
    return !a.empty() && !b.empty() && a != b;
  }

  // A shape may change, but only in an op that the framework still calls the same.
  static bool MayBeOne(const OpSignature& a, const OpSignature& b) {
    if (a.source == b.source && !a.source.empty() && a.shape == b.shape) return true;
    if (Differ(a.framework_op, b.framework_op)) return false;
    if (!a.shape.empty() && !b.shape.empty() && a.category != b.category) return false;
    return a.name == b.name || !a.framework_op.empty() || !Differ(a.shape, b.shape);
  }

  void Pair(Entry& a, Entry& b, Match if_renamed) {
    if (a.is_paired || b.is_paired || !MayBeOne(*a.op, *b.op)) return;
    a.is_paired = b.is_paired = true;
    pairs_.push_back({a.index, b.index, a.op->name == b.op->name ? Match::kName : if_renamed});
  }

  void PairInOrder(Group& group) {
    const Match match = group[0].size() == 1 ? Match::kRenumbered : Match::kOrder;
    for (size_t i = 0; i < group[0].size(); ++i) Pair(*group[0][i], *group[1][i], match);
  }

  void PairNamesakes(Group& group) {
    std::map<std::string_view, Group> by_name;
    for (size_t side = 0; side < 2; ++side) {
      for (Entry* entry : group[side]) by_name[entry->op->name][side].push_back(entry);
    }
    for (auto& [name, same] : by_name) {
      if (same[0].size() == 1 && same[1].size() == 1) Pair(*same[0][0], *same[1][0], Match::kName);
    }
  }

  std::array<std::vector<Entry>, 2> sides_;
  std::vector<OpPair> pairs_;
};

}  // namespace

std::string StemOf(const OpSignature& op) {
  // Outside a program a number is part of the name, as in dense_1/MatMul or sgemm_128.
  if (op.program.empty()) return op.name;
  std::string stem;
  for (std::string_view part : Split(op.name, ".")) {
    if (IsNumber(part)) continue;
    const size_t last = part.rfind('_');
    if (last != std::string_view::npos && IsNumber(part.substr(last + 1))) {
      part = part.substr(0, last);
    }
    stem.append(stem.empty() ? "" : ".").append(part);
  }
  return stem;
}

std::vector<OpPair> MatchOps(Ops a, Ops b) { return Matcher(a, b).Run(); }

}  // namespace fleetprof

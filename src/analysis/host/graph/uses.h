#pragma once

#include <absl/container/flat_hash_map.h>
#include <string_view>
#include <tuple>
#include <vector>
#include "analysis/host/graph/host_graph.h"

namespace fleetprof {

// Gives each distinct `TimeUse` one number.
class UseTable {
 public:
  // Code on a thread that no span covers. It is the root of all that spans do cover.
  static constexpr uint32_t kRoot = 0;

  UseTable() { Intern(kNoIndex, WorkKind::kUntraced, Author::kLibrary, ""); }

  uint32_t Intern(uint32_t parent, WorkKind kind, Author author, std::string_view name,
                  bool is_op = false) {
    const auto [known, is_new] =
        numbers_.try_emplace({parent, kind, is_op, std::string(name)}, list_.size());
    if (is_new) list_.push_back({parent, kind, author, is_op, std::string(name)});
    return known->second;
  }

  const TimeUse& operator[](uint32_t use) const { return list_[use]; }
  size_t size() const { return list_.size(); }
  std::vector<TimeUse> Take() && { return std::move(list_); }

  // The innermost of the user's own spans at or around `use`; else the root.
  uint32_t UsersAround(uint32_t use) const {
    while (use != kNoIndex && list_[use].author == Author::kLibrary) use = list_[use].parent;
    return use == kNoIndex ? kRoot : use;
  }

 private:
  absl::flat_hash_map<std::tuple<uint32_t, WorkKind, bool, std::string>, uint32_t> numbers_;
  std::vector<TimeUse> list_;
};

}  // namespace fleetprof

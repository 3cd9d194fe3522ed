#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

namespace fleetprof {

// Union-find over the numbers below `size`. A set goes by its least member.
class DisjointSets {
 public:
  explicit DisjointSets(size_t size) : parents_(size) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  size_t Find(size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void Join(size_t a, size_t b) {
    const size_t first = Find(a);
    const size_t second = Find(b);
    parents_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<size_t> parents_;
};

}  // namespace fleetprof

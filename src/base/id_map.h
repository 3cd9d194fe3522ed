#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <vector>

namespace fleetprof {

// A value for each id, which is T{} until it is set. Writers count ids up from 1, so those below a
// bound lie in an array; any others are hashed.
template <typename T>
class IdMap {
 public:
  // For about this many ids.
  explicit IdMap(size_t ids = 0) : low_(2 * ids + 2) {}

  T Get(uint64_t id) const { return id < low_.size() ? low_[id] : GetHigh(id); }
  T& operator[](uint64_t id) { return id < low_.size() ? low_[id] : High(id); }

  // Calls `visit(id, value)`, in no set order, for those that are not T{}.
  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (uint64_t id = 0; id < low_.size(); ++id) {
      if (low_[id] != T{}) visit(id, low_[id]);
    }
    for (const auto& [id, value] : high_) {
      if (value != T{}) visit(id, value);
    }
  }

 private:
  [[gnu::noinline]] T GetHigh(uint64_t id) const {
    const auto found = high_.find(id);
    return found == high_.end() ? T{} : found->second;
  }
  [[gnu::noinline]] T& High(uint64_t id) { return high_[id]; }

  std::vector<T> low_;
  absl::flat_hash_map<uint64_t, T> high_;
};

}  // namespace fleetprof

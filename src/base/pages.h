// Faulting in small pages one by one costs as much as decoding what fills them.
#pragma once

#include <cstddef>
#include <vector>

namespace fleetprof {

inline constexpr size_t kHugePage = 2 << 20;

// Asks for huge pages under as much of a block as they fit.
void PreferHugePages(void* block, size_t bytes);

// Maps the rest of such a block in one call.
void MapSmallPages(void* block, size_t bytes);

// An empty vector with room for `count` elements, on huge pages.
template <typename T>
std::vector<T> WithRoomFor(size_t count) {
  std::vector<T> values;
  values.reserve(count);
  PreferHugePages(values.data(), count * sizeof(T));
  return values;
}

}  // namespace fleetprof

// Containers for data that grows with the number of events. They take memory from the heap until
// that holds half of the memory limit, and then from a SpillFile. All other data is in the heap
// whatever its size. Any thread may make and destroy them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <string>
#include <vector>

namespace fleetprof {

// Aligned as operator new's blocks are. With no room on disk it warns once, and uses the heap.
void* AllocateSpillable(size_t bytes);
// `bytes` is the size that the block was asked for with.
void ReleaseSpillable(void* block, size_t bytes);

// Whether `address` lies in the file.
bool IsSpilled(const void* address);

template <typename T>
struct SpillAllocator {
  using value_type = T;

  SpillAllocator() = default;
  template <typename Other>
  SpillAllocator(SpillAllocator<Other>) {}

  T* allocate(size_t count) {
    static_assert(alignof(T) <= alignof(std::max_align_t));
    return static_cast<T*>(AllocateSpillable(count * sizeof(T)));
  }
  void deallocate(T* block, size_t count) { ReleaseSpillable(block, count * sizeof(T)); }

  bool operator==(const SpillAllocator&) const = default;
};

template <typename T>
using SpillVector = std::vector<T, SpillAllocator<T>>;

template <typename T>
using SpillDeque = std::deque<T, SpillAllocator<T>>;

using SpillString = std::basic_string<char, std::char_traits<char>, SpillAllocator<char>>;

}  // namespace fleetprof

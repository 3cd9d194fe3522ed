#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

#include "base/pages.h"
#include "base/spill.h"

namespace fleetprof {

// A fixed-size array whose elements start unset. Unlike a vector it touches no page when made, so
// the threads that fill it share that cost. Its elements may lie in the spill file.
template <typename T>
class Column {
  static_assert(std::is_trivial_v<T>);

 public:
  Column() = default;
  explicit Column(size_t size) : values_(SpillAllocator<T>().allocate(size), Release{size}) {
    std::uninitialized_default_construct_n(begin(), size);
  }

  // Call it shortly before all the elements are set.
  void PrepareToFill() { MapSmallPages(begin(), size() * sizeof(T)); }

  size_t size() const { return values_.get_deleter().size; }
  bool empty() const { return size() == 0; }
  T& operator[](size_t i) { return values_[i]; }
  const T& operator[](size_t i) const { return values_[i]; }
  T* begin() { return values_.get(); }
  T* end() { return begin() + size(); }
  const T* begin() const { return values_.get(); }
  const T* end() const { return begin() + size(); }

 private:
  struct Release {
    void operator()(T* values) const { SpillAllocator<T>().deallocate(values, size); }
    size_t size;
  };

  std::unique_ptr<T[], Release> values_;
};

}  // namespace fleetprof

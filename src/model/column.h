#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

namespace fleetprof {

// Asks for huge pages under a large block: faulting in small ones costs as much as decoding.
void PreferHugePages(void* block, size_t bytes);

// A fixed-size array whose elements start unset. Unlike a vector it touches no page when made, so
// the threads that fill it share that cost.
template <typename T>
class Column {
  static_assert(std::is_trivially_default_constructible_v<T>);

 public:
  Column() = default;
  explicit Column(size_t size) : values_(std::make_unique_for_overwrite<T[]>(size)), size_(size) {
    PreferHugePages(values_.get(), size * sizeof(T));
  }

  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T& operator[](size_t i) { return values_[i]; }
  const T& operator[](size_t i) const { return values_[i]; }
  T* begin() { return values_.get(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return values_.get(); }
  const T* end() const { return begin() + size_; }

 private:
  std::unique_ptr<T[]> values_;
  size_t size_ = 0;
};

}  // namespace fleetprof

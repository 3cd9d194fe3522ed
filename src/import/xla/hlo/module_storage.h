// What a module's instructions point into. Private to Module and its parser.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <deque>
#include <memory_resource>

#include "import/xla/hlo/module.h"

namespace fleetprof::hlo {

struct Module::Storage {
  struct Frame {
    SourceLocation location;
    uint32_t parent = 0;  // An earlier frame.
  };

  template <typename T>
  std::span<const T> Copy(std::span<const T> values) {
    if (values.empty()) return {};
    T* copy = static_cast<T*>(arena.allocate(values.size_bytes(), alignof(T)));
    std::ranges::copy(values, copy);
    return {copy, values.size()};
  }

  std::pmr::monotonic_buffer_resource arena;
  std::deque<Shape> shapes;
  std::deque<SourceLocation> locations;
  std::vector<Frame> frames = {{}};  // Frame 0 stands for none.
  absl::flat_hash_map<std::string_view, uint32_t> instruction_by_name;
};

}  // namespace fleetprof::hlo

#pragma once

#include <string_view>
#include <type_traits>

namespace fleetprof {

// The memory of `value`, so in this machine's byte order, and valid for as long as `value` is.
template <typename Plain>
  requires std::is_trivially_copyable_v<Plain>
std::string_view BytesOf(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace fleetprof

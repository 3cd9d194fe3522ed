#pragma once

#include <algorithm>
#include <string_view>

namespace fleetprof {

// The columns that it takes on a terminal, at one for each character.
inline size_t TextWidth(std::string_view utf8) {
  return std::ranges::count_if(utf8, [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace fleetprof

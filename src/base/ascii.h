#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>

namespace fleetprof {

// Whether every byte is from ' ' to '~', so that the text needs no repair and no care.
inline bool IsPlainAscii(std::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t odd = 0;  // Only the top bit of each byte counts.
  for (uint64_t word = 0; text.size() >= sizeof word; text.remove_prefix(sizeof word)) {
    std::memcpy(&word, text.data(), sizeof word);
    odd |= word | (word + kOnes) | (word - ' ' * kOnes);
  }
  for (const char c : text) odd |= c >= ' ' && c <= '~' ? 0 : 0x80;
  return (odd & 0x80 * kOnes) == 0;
}

}  // namespace fleetprof
